#include "cli/threads/perf_buffer.h"

#include "base/array.h"
#include "cli/threads/counters.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

/* The kernel writes a record only if there is room for a notice of earlier losses too. */
#define FULL_MARGIN_BYTES (2 * sizeof(struct perf_record))

int perf_buffer_open(struct perf_buffer *buffer, int cpu, size_t data_bytes)
{
	struct perf_event_attr attributes = cpu_counters_describe(
		(struct counter_event){ PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY });
	size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
	size_t map_bytes = page_bytes + MAX(data_bytes, page_bytes);

	attributes.disabled = 1;
	attributes.watermark = 1;
	attributes.wakeup_watermark = (uint32_t)(data_bytes / 4);

	int fd = cpu_counters_open(&attributes, 0, cpu, -1);
	if (fd < 0)
		return fd;

	void *map = mmap(nullptr, map_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (map == MAP_FAILED) {
		close(fd);
		return -ENOMEM; /* EPERM here means the limit on locked memory */
	}
	*buffer = (struct perf_buffer){ .fd = fd, .control = map, .map_bytes = map_bytes };
	return 0;
}

int perf_buffer_attach(const struct perf_buffer *buffer, int event_fd)
{
	return ioctl(event_fd, PERF_EVENT_IOC_SET_OUTPUT, buffer->fd) ? -errno : 0;
}

bool perf_buffer_look(struct perf_buffer *buffer)
{
	if (buffer->control)
		buffer->head = __atomic_load_n(&buffer->control->data_head, __ATOMIC_ACQUIRE);
	if (!buffer->control || buffer->head == buffer->tail)
		return false;
	buffer->was_full =
		buffer->head - buffer->tail + FULL_MARGIN_BYTES > buffer->control->data_size;
	return true;
}

static void copy_out(const struct perf_buffer *buffer, void *out, size_t bytes)
{
	const char *data = (const char *)buffer->control + buffer->control->data_offset;
	size_t data_bytes = (size_t)buffer->control->data_size;
	size_t at = (size_t)buffer->tail & (data_bytes - 1);
	size_t before_wrap = MIN(bytes, data_bytes - at);

	memcpy(out, data + at, before_wrap);
	memcpy((char *)out + before_wrap, data, bytes - before_wrap);
}

bool perf_buffer_peek(const struct perf_buffer *buffer, struct perf_record *record)
{
	if (buffer->head == buffer->tail)
		return false;
	copy_out(buffer, &record->header, sizeof(record->header));
	copy_out(buffer, record, MIN(record->header.size, sizeof(*record)));
	return true;
}

void perf_buffer_consume(struct perf_buffer *buffer, const struct perf_record *record)
{
	buffer->tail += record->header.size;
	__atomic_store_n(&buffer->control->data_tail, buffer->tail, __ATOMIC_RELEASE);
}

void perf_buffer_close(struct perf_buffer *buffer)
{
	if (!buffer->control)
		return;
	munmap(buffer->control, buffer->map_bytes);
	close(buffer->fd);
	*buffer = (struct perf_buffer){};
}
