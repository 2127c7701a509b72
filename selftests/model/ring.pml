/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
/*
 * The ring protocol of kmod/abi.h on a machine that reorders memory accesses.
 *
 * Each side is a list of accesses in program order, and may perform any of them
 * next unless an earlier one holds it back. Only these do: an access to the same
 * word, an acquire, any access before a release, and a full barrier. A branch
 * orders nothing, because neither C nor the compiler promises that it will.
 *
 * -DHINT checks rule 3, and without it rules 1 and 2 are checked. -DWITHOUT=NAME
 * removes one barrier, after which spin must find a violation.
 */
#define SLOTS		2
#define MESSAGES	5	/* more than twice around the ring */
#define MAX_ACCESSES	(3 * MESSAGES)

#define PUBLISH_RELEASE		1
#define PUBLISH_ACQUIRE		2
#define FREE_RELEASE		3
#define FREE_ACQUIRE		4
#define PRODUCER_BARRIER	5
#define CONSUMER_BARRIER	6

#ifndef WITHOUT
#define WITHOUT 0
#endif
#define BARRIER(name, order) (WITHOUT == name -> plain : order)

/* The shared words. Slots come first, so that an index is a slot's address. */
#define PRODUCER_INDEX	SLOTS
#define CONSUMER_INDEX	(SLOTS + 1)
#define HINT_WORD	(SLOTS + 2)
byte memory[SLOTS + 3];

#define PRODUCER 0
#define CONSUMER 1

mtype = {
	store,		/* write the value */
	expect,		/* read the word, which must hold the value */
	await_other,	/* the last load of a loop that spins while the word holds the value */
	look,		/* read the word, and note whether it holds the value */

	plain,
	acquire,
	release,
	after_barrier	/* a full barrier stands between this access and those before */
};

typedef Access {
	mtype kind;
	mtype order;
	byte word;
	byte value;
	bool done
};

typedef Side {
	Access access[MAX_ACCESSES];
	byte length;
	bool saw
};

Side side[2];

inline append(who, k, w, v, o)
{
	side[who].access[side[who].length].kind = k;
	side[who].access[side[who].length].word = w;
	side[who].access[side[who].length].value = v;
	side[who].access[side[who].length].order = o;
	side[who].length++
}

/* Rules 1 and 2: message n passes through the ring, and arrives as it was sent. */
inline transfer(n)
{
	append(PRODUCER, await_other, CONSUMER_INDEX, (n + 1) % SLOTS,
	       BARRIER(FREE_ACQUIRE, acquire));
	append(PRODUCER, store, n % SLOTS, n + 1, plain);
	append(PRODUCER, store, PRODUCER_INDEX, (n + 1) % SLOTS,
	       BARRIER(PUBLISH_RELEASE, release));

	append(CONSUMER, await_other, PRODUCER_INDEX, n % SLOTS,
	       BARRIER(PUBLISH_ACQUIRE, acquire));
	append(CONSUMER, expect, n % SLOTS, n + 1, plain);
	append(CONSUMER, store, CONSUMER_INDEX, (n + 1) % SLOTS,
	       BARRIER(FREE_RELEASE, release))
}

/* Rule 3: the producer posts just as the consumer asks to be told of posts. */
inline post_and_hint()
{
	append(PRODUCER, store, PRODUCER_INDEX, 1, release);
	append(PRODUCER, look, HINT_WORD, 1, BARRIER(PRODUCER_BARRIER, after_barrier));

	append(CONSUMER, store, HINT_WORD, 1, plain);
	append(CONSUMER, look, PRODUCER_INDEX, 1, BARRIER(CONSUMER_BARRIER, after_barrier))
}

#define THIS	side[me].access[at]
#define EARLIER	side[me].access[before]

proctype cpu(byte me)
{
	byte left = side[me].length;
	byte at, before;
	bool ready, fenced;

	do
	:: left == 0 -> break
	:: atomic {
		left > 0;
		select(at : 0 .. MAX_ACCESSES - 1);
		d_step {
			ready = at < side[me].length && !THIS.done &&
				(THIS.kind != await_other || memory[THIS.word] != THIS.value);
			fenced = THIS.order == release || THIS.order == after_barrier;
			before = at;
			do
			:: before == 0 -> break
			:: else ->
				before--;
				ready = ready && (EARLIER.done ||
					!(fenced || EARLIER.order == acquire ||
					  EARLIER.word == THIS.word));
				fenced = fenced || EARLIER.order == after_barrier
			od;

			if
			:: ready ->
				if
				:: THIS.kind == store -> memory[THIS.word] = THIS.value
				:: THIS.kind == expect -> assert(memory[THIS.word] == THIS.value)
				:: THIS.kind == look ->
					side[me].saw = memory[THIS.word] == THIS.value
				:: else
				fi;
				THIS.done = true;
				left--
			:: else
			fi;
			at = 0;
			ready = false;
			fenced = false
		}
	   }
	od
}

init
{
	byte n;

	atomic {
#ifdef HINT
		post_and_hint();
#else
		for (n : 0 .. MESSAGES - 1) {
			transfer(n)
		}
#endif
		run cpu(PRODUCER);
		run cpu(CONSUMER)
	}
	_nr_pr == 1;
#ifdef HINT
	assert(side[PRODUCER].saw || side[CONSUMER].saw)
#endif
}
