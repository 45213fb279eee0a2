#include "cli/identity.h"

#include "cli/style.h"

void identity_print(FILE *out, const struct gpuring_gpu *gpu)
{
	style_print(out, STYLE_BOLD, "GPU %u: %s", gpu->index, gpu->model);
	style_print(out, STYLE_PLAIN, " (%s%s%s)", gpu->driver, *gpu->device ? ", " : "",
		    gpu->device);
	style_print(out, STYLE_WARNING, "%s\n", gpu->simulated ? " simulated" : "");
}

void identity_write(struct document *document, const struct gpuring_gpu *gpu)
{
	document_number(document, "gpu", gpu->index);
	document_text(document, "device", gpu->device);
	document_text(document, "driver", gpu->driver);
	document_text(document, "model", gpu->model);
	document_bool(document, "simulated", gpu->simulated);
}
