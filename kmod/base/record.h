/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/* Recording why something failed; bpf/include/reasons.h has the idea. */

/* Each takes a reason's name and then its values, as reasons.def lists them. */
#define WHY(name, ...)	WHY_PADDED(WHY_CHECKED(name, ##__VA_ARGS__), ##__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)
#define WHY_PADDED(reason, a, b, c, d, e, f, g, ...)	reason, a, b, c, d, e, f, g

/* For any context. @client is the QP that it concerns, or NULL. */
void tcroce_record(struct tcroce_dev *dev, const struct tcroce_client *client,
		   const struct tcroce_why *why);
int tcroce_settle(struct tcroce_dev *dev, struct tcroce_why *why);

/* A verb is refused, to the current task or to a kernel consumer's QP. Both return @err. */
__cold int tcroce_refused(struct ib_device *ibdev, u32 qpn, int err, enum tcroce_reason reason,
			  u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g);
__cold int tcroce_refused_at(const struct tcroce_client *client, int err, enum tcroce_reason reason,
			     u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g);

/*
 * Whoever finds a fault may not know whether it counts, and so only drafts the reason. That lasts
 * until the next draft, while the CPU lock is held. tcroce_draft() returns @result.
 */
__cold int tcroce_draft(int result, enum tcroce_reason reason,
			u64 a, u64 b, u64 c, u64 d, u64 e, u64 f, u64 g);
void tcroce_take_draft(struct tcroce_why *why);
/* Records the draft against a QP whose lock is held, and returns the reason. */
__cold enum tcroce_reason tcroce_blame(struct tcroce_client *client);
#define tcroce_fault(client, ...)	(tcroce_draft(0, WHY(__VA_ARGS__)), tcroce_blame(client))

/* Packets for a QP that has just gone are no mistake. */
void tcroce_note_gone(u32 qpn);
bool tcroce_has_gone(u32 qpn);

/* For a provider, about its own process. */
void tcroce_record_told(struct tcroce_dev *dev, struct tcroce_why *why);
bool tcroce_record_untold(struct tcroce_record *record);

/* Returns -EINVAL unless @value is within bounds. */
static inline int tcroce_check_range(struct ib_device *ibdev, u32 qpn, enum tcroce_field field,
				     u64 value, u64 least, u64 most)
{
	if (value >= least && value <= most)
		return 0;
	return tcroce_refused(ibdev, qpn, -EINVAL, WHY(out_of_range, field, value, least, most));
}
