/* A reader's life: attaching, losing the sampler and finding it again. */
#include "base/array.h"
#include "base/clock.h"
#include "base/text.h"
#include "ring/link.h"
#include "ring/list.h"
#include "ring/rows.h"
#include "ring/slots.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>

/* With no record for two periods and this long, gpuring_reader_latest() looks at the socket. */
#define SILENCE_NS (250 * NS_PER_MS)

enum reader_state {
	READER_NEW,
	READER_ATTACHING,
	READER_ATTACHED,
	READER_AWAY
};

struct gpuring_reader {
	struct cursor cursor;
	struct rows rows;
	struct link link;
	enum reader_state state;
	int refusal;
	unsigned syncs_awaited;
	bool drained;	      /* no ring of a sampler that has gone is left to read */
	uint64_t position_ns; /* the end of the last interval handed out */
	uint64_t synced_ns;   /* if the sampler is away, the time up to here is a gap */
	uint64_t asked_period_ns;
	uint64_t wake_ns;
	uint64_t rewind_ns;
	char message[sizeof(((struct reply *)nullptr)->message)];
};

int gpuring_reader_open(const struct gpuring_gpu *gpu, enum gpuring_feed feed,
			struct gpuring_reader **reader)
{
	*reader = nullptr;
	if (!gpuring_gpu_get_feed(gpu, feed)->field_count)
		return -ENOTSUP;

	struct gpuring_reader *created = calloc(1, sizeof(*created));
	if (!created)
		return -ENOMEM;
	created->cursor.projection = (struct projection){ .gpu = gpu, .feed = feed };
	created->drained = true;

	int error = link_open(&created->link);
	if (error)
		gpuring_reader_close(created);
	else
		*reader = created;
	return error;
}

void gpuring_reader_close(struct gpuring_reader *reader)
{
	if (!reader)
		return;
	link_close(&reader->link);
	rows_free(&reader->rows);
	cursor_free(&reader->cursor);
	free(reader);
}

int gpuring_reader_add(struct gpuring_reader *reader, const char *name)
{
	return reader->cursor.period_ns ? -EBUSY : projection_add(&reader->cursor.projection, name);
}

const struct gpuring_field *gpuring_reader_get_field(const struct gpuring_reader *reader,
						     size_t position)
{
	const struct projection *projection = &reader->cursor.projection;

	return position < projection->added_count ? projection->fields[position].field : nullptr;
}

void gpuring_reader_rewind(struct gpuring_reader *reader, uint64_t ago_ns)
{
	reader->rewind_ns = ago_ns;
}

static bool has_rows(const struct gpuring_reader *reader)
{
	return reader->cursor.projection.feed == GPURING_FEED_PROCESSES;
}

static void go_away(struct gpuring_reader *reader, int refusal, const char *message)
{
	struct cursor *cursor = &reader->cursor;

	/* What the sampler left behind still counts, whole period or not. */
	if (reader->state == READER_ATTACHED) {
		cursor->batch_end = slots_head(&cursor->ring);
		cursor->stop = cursor->batch_end - 1;
		cursor->stopping = true;
		reader->drained = false;
	}
	reader->state = READER_AWAY;
	reader->syncs_awaited = 0;
	/* After a restart the GPU may be late, or slots still taken: only a longer break. */
	reader->refusal = reader->position_ns ? -ENOTCONN : refusal;
	text_copy(reader->message, sizeof(reader->message), message);
}

static const char *explain(int error, const char *otherwise)
{
	if (error == -EPROTO)
		return "the sampler speaks another protocol version; restart it";
	if (error == -EMFILE)
		return "this program has no free descriptor; raise its limit with 'ulimit -n'";
	return otherwise;
}

static void attach(struct gpuring_reader *reader)
{
	const struct projection *projection = &reader->cursor.projection;
	struct request request = {
		.version = PROTOCOL_VERSION,
		.type = REQUEST_ATTACH,
		.feed = projection->feed,
		.countable_count = (uint32_t)projection->countable_count,
		.ignores_clock = !projection_needs_clock(projection),
		.period_ns = reader->asked_period_ns,
		.wake_ns = reader->wake_ns,
		.rewind_ns = reader->position_ns ? 0 : reader->rewind_ns,
	};

	text_copy(request.device, sizeof(request.device), projection->gpu->device);
	for (size_t i = 0; i < projection->countable_count; i++)
		text_copy(request.countables[i], PROTOCOL_NAME_BYTES,
			  projection->countables[i].name);

	int error =
		link_connect(&reader->link, listed_gpu_of(projection->gpu)->socket_path, &request);
	if (error)
		go_away(reader, error == -EMFILE ? error : -ENOTCONN,
			explain(error, "the sampler is not running"));
	else
		reader->state = READER_ATTACHING;
}

int gpuring_reader_start(struct gpuring_reader *reader, uint64_t period_ns, uint64_t wake_ns)
{
	struct cursor *cursor = &reader->cursor;

	if (cursor->period_ns)
		return -EBUSY;
	if (!period_ns || period_ns > PROTOCOL_MAX_PERIOD_NS)
		return -EINVAL;
	cursor->period_ns = reader->asked_period_ns = period_ns;
	reader->wake_ns = wake_ns;

	int error = projection_compile(&cursor->projection);
	if (!error)
		error = cursor_allocate(cursor);
	if (!error)
		attach(reader);
	return error;
}

static int adopt_ring(struct gpuring_reader *reader, const struct reply_position *position, int fd)
{
	struct cursor *cursor = &reader->cursor;

	ring_unmap(&cursor->ring);
	int error = description_map(&cursor->ring, cursor->projection.feed, fd);
	if (error || !position->period_ns)
		return error ? error : -EPROTO;

	/* Such a reader looks in the middle of a frame, where a page fault is dear. */
	if (reader->wake_ns == GPURING_WAKE_NEVER && !reader->rewind_ns)
		ring_touch(&cursor->ring);
	projection_bind(&cursor->projection, &cursor->ring, position->countable_words);
	if (!has_rows(reader))
		cursor_begin(cursor, position->slot);
	else if (!rows_begin(&reader->rows, cursor, position->slot))
		error = -ENOTCONN;
	cursor->batch_end = cursor->unread;
	/* A stream's latest record may lie in a break that was handed out already: ask again. */
	if (error || cursor->base.head[RECORD_TS_NS] < reader->position_ns)
		return -ENOTCONN;

	cursor->period_ns = position->period_ns;
	cursor->deadline_ns = position->deadline_ns;
	cursor->stopping = false;
	if (!reader->position_ns)
		reader->position_ns = cursor->base.head[RECORD_TS_NS];
	reader->state = READER_ATTACHED;
	reader->refusal = 0;
	link_reset_retries(&reader->link);
	return 0;
}

static int take_reply(struct gpuring_reader *reader, const struct reply *reply,
		      const struct socket_fds *fds)
{
	text_copy(reader->message, sizeof(reader->message), reply->message);
	if (reply->type == REPLY_ATTACHED && reader->state == READER_ATTACHING)
		return fds->count ? adopt_ring(reader, &reply->position, fds->fds[0]) : -EMFILE;
	if (reply->type != REPLY_SYNCED || !reader->syncs_awaited)
		return reply->type == REPLY_REFUSED && reply->error < 0 ? reply->error : -EPROTO;

	reader->syncs_awaited -= MIN(reply->position.sync_count, reader->syncs_awaited);
	reader->cursor.stop = reply->position.slot;
	reader->cursor.stopping = (int32_t)(reply->position.slot - reader->cursor.unread) >= 0;
	return 0;
}

static void receive_replies(struct gpuring_reader *reader)
{
	struct reply reply;
	struct socket_fds fds;
	int error;

	do {
		reply.message[0] = '\0';
		error = reply_receive(reader->link.socket, &reply, &fds);
		if (!error) {
			error = take_reply(reader, &reply, &fds);
			socket_fds_close(&fds);
		}
	} while (!error);
	if (error == -EAGAIN)
		return;

	link_drop(&reader->link);
	go_away(reader, error,
		explain(error, reply.message[0] ? reply.message : "the sampler went away"));
}

/* Returns 0, or why the reader is not attached. */
static int service(struct gpuring_reader *reader)
{
	if (reader->state == READER_NEW)
		return -EINVAL;
	if (reader->state != READER_AWAY) {
		receive_replies(reader);
	} else if (link_retry_is_due(&reader->link)) {
		/* The next ring replaces this one, so its records go first. */
		if (reader->drained)
			attach(reader);
		else
			link_drop(&reader->link);
	}
	return reader->refusal;
}

int gpuring_reader_sync(struct gpuring_reader *reader)
{
	const struct request request = { .version = PROTOCOL_VERSION, .type = REQUEST_SYNC };
	int error = service(reader);

	/* So that a run that ends now accounts for all its time, even with no answer. */
	if (reader->position_ns)
		reader->synced_ns = boottime_ns();
	if (error)
		return error;
	error = socket_send(reader->link.socket, &request, sizeof(request), nullptr);
	reader->syncs_awaited += !error;
	return error == -EPIPE ? -ENOTCONN : error;
}

int gpuring_reader_wait(struct gpuring_reader *reader, int timeout_ms)
{
	uint64_t deadline_ns =
		boottime_ns() + (uint64_t)(timeout_ms < 0 ? INT32_MAX : timeout_ms) * NS_PER_MS;

	for (;;) {
		struct pollfd input = { .fd = reader->link.poll_fd, .events = POLLIN };
		int error = service(reader);

		if (reader->state != READER_ATTACHING && !reader->syncs_awaited)
			return error;
		if (poll(&input, 1, ms_until(deadline_ns)) == 0)
			return error ? error : -ETIMEDOUT;
	}
}

const char *gpuring_reader_get_message(const struct gpuring_reader *reader)
{
	return reader->message;
}

uint64_t gpuring_reader_get_period_ns(const struct gpuring_reader *reader)
{
	return reader->cursor.period_ns;
}

uint64_t gpuring_reader_get_position_ns(const struct gpuring_reader *reader)
{
	return reader->position_ns;
}

int gpuring_reader_get_fd(const struct gpuring_reader *reader)
{
	return reader->link.poll_fd;
}

int gpuring_reader_read(struct gpuring_reader *reader)
{
	/* The socket first and the ring second, so that no wake-up is missed. */
	int error = service(reader);

	if (reader->state == READER_ATTACHED)
		reader->cursor.batch_end = slots_head(&reader->cursor.ring);
	reader->cursor.now_ns = boottime_ns();
	return error;
}

static const struct gpuring_sample *take_break(struct gpuring_reader *reader, uint64_t end_ns)
{
	struct cursor *cursor = &reader->cursor;

	if (end_ns <= reader->position_ns)
		return nullptr;
	cursor->sample = (struct gpuring_sample){
		.type = GPURING_SAMPLE_GAP,
		.cause = GPURING_CAUSE_SAMPLER_RESTART,
		.ts_ns = end_ns,
		.dur_ns = end_ns - reader->position_ns,
		.unmeasured_ns = end_ns - reader->position_ns,
		.age_ns = cursor->now_ns > end_ns ? cursor->now_ns - end_ns : 0,
		.values = projection_evaluate(&cursor->projection, nullptr, nullptr, 0),
	};
	return &cursor->sample;
}

static const struct gpuring_sample *next_in_batch(struct gpuring_reader *reader)
{
	return has_rows(reader) ? rows_next(&reader->rows, &reader->cursor)
				: cursor_next(&reader->cursor);
}

static const struct gpuring_sample *newest_in_ring(struct gpuring_reader *reader)
{
	return cursor_newest(&reader->cursor);
}

/* A break comes after the old ring's records and before the new one's. */
static inline const struct gpuring_sample *
advance(struct gpuring_reader *reader,
	const struct gpuring_sample *(*from_ring)(struct gpuring_reader *))
{
	const struct gpuring_sample *sample =
		take_break(reader, reader->cursor.base.head[RECORD_TS_NS]);

	if (!sample && (reader->state == READER_ATTACHED || !reader->drained))
		sample = from_ring(reader);
	if (!sample && reader->state != READER_ATTACHED) {
		reader->drained = true;
		sample = take_break(reader, reader->synced_ns);
	}
	if (sample)
		reader->position_ns = sample->ts_ns;
	return sample;
}

const struct gpuring_sample *gpuring_reader_next(struct gpuring_reader *reader)
{
	return advance(reader, next_in_batch);
}

const struct gpuring_sample *gpuring_reader_latest(struct gpuring_reader *reader)
{
	struct cursor *cursor = &reader->cursor;

	if (has_rows(reader))
		return nullptr;
	cursor->now_ns = boottime_ns();
	if (reader->state != READER_ATTACHED)
		service(reader);

	const struct gpuring_sample *sample = advance(reader, newest_in_ring);
	if (!sample && cursor->sample.ts_ns) {
		sample = &cursor->sample;
		cursor->sample.age_ns =
			cursor->now_ns > sample->ts_ns ? cursor->now_ns - sample->ts_ns : 0;
	}
	if (reader->state == READER_ATTACHED &&
	    cursor->now_ns > reader->position_ns + 2 * cursor->period_ns + SILENCE_NS)
		service(reader);
	return sample;
}
