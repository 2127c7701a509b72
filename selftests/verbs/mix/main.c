// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
/* The mix's command line. */
#include <getopt.h>
#include <signal.h>
#include <sys/socket.h>

#include "mix.h"

static const char usage[] =
	"usage: mix [OPTION...] DEVICE:GID DEVICE:GID        both nodes in this process\n"
	"       mix [OPTION...] --listen PORT DEVICE:GID     the server\n"
	"       mix [OPTION...] --connect ADDRESS --port PORT DEVICE:GID\n"
	"The client's options, which hold for both nodes:\n"
	"  --seed N       (1)\n"
	"  --rounds N     of 256 operations each (4); 0 runs until SIGTERM\n"
	"  --seconds N    run for that long instead\n"
	"  --psn N        the first PSN of every QP (0)\n"
	"  --timeout N    the QPs' ACK timeout attribute (18)\n"
	"  --one-way      only the client posts requests\n"
	"  --ops LIST     some of: send,send_imm,send_inv,write,write_imm,read,cas,faa,\n"
	"                 atomic_write,bind, and with rdma-core 45 or later, flush\n"
	"Each process's own:\n"
	"  --odp          on-demand memory, whose idle pages a thread keeps discarding\n"
	"  --plain        prefer ibv_post_send() to ibv_wr_*()\n";

static const char *const op_names[] = {
	[IBV_WR_SEND] = "send",
	[IBV_WR_SEND_WITH_IMM] = "send_imm",
	[IBV_WR_SEND_WITH_INV] = "send_inv",
	[IBV_WR_RDMA_WRITE] = "write",
	[IBV_WR_RDMA_WRITE_WITH_IMM] = "write_imm",
	[IBV_WR_RDMA_READ] = "read",
	[IBV_WR_ATOMIC_CMP_AND_SWP] = "cas",
	[IBV_WR_ATOMIC_FETCH_AND_ADD] = "faa",
	[IBV_WR_ATOMIC_WRITE] = "atomic_write",
	[IBV_WR_BIND_MW] = "bind",
	[WR_FLUSH] = HAS_FLUSH ? "flush" : NULL,
};

static const struct option options[] = {
	{ "listen", required_argument, NULL, 'l' },
	{ "connect", required_argument, NULL, 'c' },
	{ "port", required_argument, NULL, 'p' },
	{ "seed", required_argument, NULL, 's' },
	{ "rounds", required_argument, NULL, 'r' },
	{ "seconds", required_argument, NULL, 'd' },
	{ "psn", required_argument, NULL, 'n' },
	{ "timeout", required_argument, NULL, 't' },
	{ "one-way", no_argument, NULL, '1' },
	{ "ops", required_argument, NULL, 'o' },
	{ "odp", no_argument, NULL, 'O' },
	{ "plain", no_argument, NULL, 'P' },
	{}
};

static const char *server, *port;
static atomic_bool stop;

static void on_signal(int number)
{
	stop = true;
}

static _Noreturn void misused(void)
{
	fputs(usage, stderr);
	exit(2);
}

static uint64_t parse_number(const char *text)
{
	char *end;
	uint64_t number = strtoull(text, &end, 0);

	if (end == text || *end)
		misused();
	return number;
}

/* The bit of the named opcode, or with NULL the bits of all. */
static uint32_t opcodes_named(const char *name)
{
	uint32_t opcodes = 0;

	for (int i = 0; i < COUNT(op_names); i++)
		if (op_names[i] && (!name || !strcmp(name, op_names[i])))
			opcodes |= 1 << i;
	if (!opcodes)
		misused();
	return opcodes;
}

static void parse_option(struct node *node, int option)
{
	struct config *config = &node->config;

	switch (option) {
	case 'c':
		server = optarg;
		break;
	case 'l':
	case 'p':
		port = optarg;
		break;
	case 's':
		config->seed = parse_number(optarg);
		break;
	case 'r':
		config->rounds = parse_number(optarg);
		break;
	case 'd':
		config->seconds = parse_number(optarg);
		config->rounds = 0;
		break;
	case 'n':
		config->psn = parse_number(optarg);
		break;
	case 't':
		config->timeout = parse_number(optarg);
		break;
	case '1':
		config->one_way = true;
		break;
	case 'o':
		for (config->opcodes = 0; optarg;)
			config->opcodes |= opcodes_named(strsep(&optarg, ","));
		break;
	case 'O':
		node->odp = true;
		break;
	case 'P':
		node->plain = true;
		break;
	default:
		misused();
	}
}

static void run_both(struct node *node, struct endpoint other)
{
	struct node peer = *node;
	pthread_t thread;
	int sockets[2];

	OK(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
	node->socket = sockets[0];
	peer.socket = sockets[1];
	peer.index = 1;
	peer.endpoint = other;
	OK(pthread_create(&thread, NULL, node_run, &peer));
	node_run(node);
	OK(pthread_join(thread, NULL));
}

static void run_one(struct node *node)
{
	struct config theirs;

	node->index = !server;
	node->socket = server ? link_connect(server, port) : link_listen(port);
	link_exchange(node->socket, &node->config, &theirs, sizeof(theirs));
	if (!server)
		node->config = theirs;
	node_run(node);
}

int main(int argc, char **argv)
{
	struct node node = {
		.config = { .seed = 1, .rounds = 4, .timeout = SETUP().timeout },
		.stop = &stop,
	};
	uint64_t start_ns = now_ns();
	int option;

	node.config.opcodes = opcodes_named(NULL);
	while ((option = getopt_long(argc, argv, "", options, NULL)) != -1)
		parse_option(&node, option);
	if (argc - optind != (port ? 1 : 2) || (server && !port))
		misused();

	setlinebuf(stdout);
	signal(SIGTERM, on_signal);
	puts("1..1");
	node.endpoint = endpoint_parse(argv[optind]);
	if (port)
		run_one(&node);
	else
		run_both(&node, endpoint_parse(argv[optind + 1]));

	printf("# %u rounds, %" PRIu64 " operations, %" PRIu64 " bytes, %" PRIu64 " ms\n",
	       node.rounds, node.ops, node.bytes, (now_ns() - start_ns) / 1000000);
	if (node.odp)
		printf("# %" PRIu64 " ranges discarded\n", node.discards);
	puts("ok 1 mix");
	return 0;
}
