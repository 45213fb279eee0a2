/* For a build without liburing. */
#include "exporter/writer/writer.h"

struct async_writer *uring_writer_open(int)
{
	return nullptr;
}
