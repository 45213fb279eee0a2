#include "drivers/usage/sysfs.h"

#include "base/file.h"

#include <ctype.h>
#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
/* trans_stat has no space between columns, so after 11 days a time touches the count before it. */
#define TIME_COLUMN_DIGITS 10

double sysfs_kept_number(struct kept_file *file, const char *folder, const char *name)
{
	char text[32];
	char *end;

	if (!name)
		return NAN;
	kept_read(file, text, sizeof(text), "%s/%s", folder, name);

	long long number = strtoll(text, &end, 10);
	return end == text ? NAN : (double)number;
}

double sysfs_number(const char *folder, const char *name)
{
	struct kept_file file = {};
	double number = sysfs_kept_number(&file, folder, name);

	kept_close(&file);
	return number;
}

double sysfs_highest(double left, double right)
{
	return isnan(left) || right > left ? right : left;
}

bool sysfs_find_child(const struct gpu *gpu, const char *parent, char found[SYSFS_PATH_BYTES])
{
	int length = snprintf(found, SYSFS_PATH_BYTES, "%s/%s/", gpu->sysfs, parent);
	DIR *folder = opendir(found);
	const struct dirent *entry = nullptr;

	while (folder && (entry = readdir(folder)) && entry->d_name[0] == '.')
		;
	if (entry)
		snprintf(found + length, (size_t)(SYSFS_PATH_BYTES - length), "%s", entry->d_name);
	else
		found[0] = '\0';
	if (folder)
		closedir(folder);
	return found[0];
}

bool sysfs_find_hwmon(const struct gpu *gpu, char found[SYSFS_PATH_BYTES])
{
	char control[8];

	found[0] = '\0';
	file_read(control, sizeof(control), "%s/power/control", gpu->sysfs);
	return strcmp(control, "auto") != 0 && sysfs_find_child(gpu, "hwmon", found);
}

void residency_parse(char *text, struct residency *table)
{
	table->row_count = 0;
	for (char *line; table->row_count < RESIDENCY_ROWS_MAX && (line = strsep(&text, "\n"));) {
		char *rest;
		uint64_t state = strtoull(line + strcspn(line, DIGITS), &rest, 10);
		char *end = rest + strlen(rest);
		char *last = end;

		/* Headings end in a word, and the footing has only one number. */
		while (last > rest && end - last < TIME_COLUMN_DIGITS &&
		       isdigit((unsigned char)last[-1]))
			last--;
		if (*last)
			table->rows[table->row_count++] =
				(struct residency_row){ state, strtoull(last, nullptr, 10) };
	}
}

void residency_find(struct residency_file *file, const char *folder, const char *name)
{
	int fd = file_open("%s/%s", folder, name);

	*file = (struct residency_file){ .folder = folder, .name = fd < 0 ? nullptr : name };
	file_close(&fd);
}

static bool continues(const struct residency *before, const struct residency *now)
{
	if (before->row_count != now->row_count)
		return false;
	for (size_t i = 0; i < now->row_count; i++)
		if (now->rows[i].state != before->rows[i].state ||
		    now->rows[i].ms < before->rows[i].ms)
			return false;
	return true;
}

void residency_update(struct residency_file *file, struct residency *gained)
{
	char text[SYSFS_PAGE_BYTES];
	struct residency now;

	gained->row_count = 0;
	if (!file->name)
		return;
	kept_read(&file->kept, text, sizeof(text), "%s/%s", file->folder, file->name);
	residency_parse(text, &now);
	if (continues(&file->last, &now))
		gained->row_count = now.row_count;
	for (size_t i = 0; i < gained->row_count; i++)
		gained->rows[i] = (struct residency_row){ now.rows[i].state,
							  now.rows[i].ms - file->last.rows[i].ms };
	file->last = now;
}
