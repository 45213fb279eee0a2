#include "cli/doctor/checkup.h"

#include "cli/style.h"

#define DETAIL_COLUMN 22

static const struct {
	const char *word;
	enum style style;
} healths[] = {
	[HEALTH_OK] = { "ok", STYLE_GOOD },
	[HEALTH_PARTIAL] = { "partial", STYLE_WARNING },
	[HEALTH_ABSENT] = { "absent", STYLE_DIM },
	[HEALTH_FAILED] = { "failed", STYLE_BAD },
};

void checkup_begin(struct checkup *checkup)
{
	if (!checkup->document.out)
		return;
	document_open(&checkup->document, nullptr, '{');
	document_open(&checkup->document, "sections", '[');
}

static void end_section(struct checkup *checkup)
{
	if (checkup->in_section && checkup->document.out) {
		document_close(&checkup->document, '}');
		document_close(&checkup->document, '}');
	} else if (checkup->in_section) {
		putchar('\n');
	}
	checkup->in_section = true;
}

void checkup_begin_system(struct checkup *checkup, const char *title)
{
	end_section(checkup);
	if (!checkup->document.out) {
		style_print(stdout, STYLE_BOLD, "%s\n", title);
		return;
	}
	document_open(&checkup->document, nullptr, '{');
	document_open(&checkup->document, "checks", '{');
}

void checkup_begin_gpu(struct checkup *checkup, const struct gpuring_gpu *gpu)
{
	end_section(checkup);
	if (!checkup->document.out) {
		identity_print(stdout, gpu);
		return;
	}
	document_open(&checkup->document, nullptr, '{');
	identity_write(&checkup->document, gpu);
	document_open(&checkup->document, "checks", '{');
}

void checkup_add(struct checkup *checkup, const char *subject, enum health health,
		 const char *detail, const char *fix)
{
	struct document *document = &checkup->document;

	checkup->failures += health == HEALTH_FAILED;
	if (document->out) {
		document_open(document, subject, '{');
		document_text(document, "status", healths[health].word);
		document_text(document, "detail", detail);
		document_text(document, "fix", fix);
		document_close(document, '}');
		return;
	}

	int column = style_print(stdout, healths[health].style, "  %-8s", healths[health].word);
	printf("%-*s", DETAIL_COLUMN - column, subject);
	style_wrap(stdout, STYLE_PLAIN, DETAIL_COLUMN, detail);
	if (*fix) {
		style_print(stdout, STYLE_BOLD, "%*s", DETAIL_COLUMN, "fix: ");
		style_wrap(stdout, STYLE_BOLD, DETAIL_COLUMN, fix);
	}
	fflush(stdout);
}

void checkup_end(struct checkup *checkup)
{
	end_section(checkup);
	if (checkup->document.out) {
		document_close(&checkup->document, ']');
		document_bool(&checkup->document, "usable", checkup->readable);
		document_close(&checkup->document, '}');
	} else if (!checkup->readable) {
		style_print(stdout, STYLE_BAD, "Nothing can be read yet.\n");
	} else {
		style_print(stdout, checkup->failures ? STYLE_WARNING : STYLE_GOOD, "%s",
			    checkup->failures ? "Usable in part." : "Usable.");
		puts(" Next: 'gpuring stat -- ./my-app', or 'gpuring record'.");
	}
}
