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

double sysfs_number(const char *folder, const char *file)
{
	int64_t number;
	int fd = folder[0] && file ? file_open("%s/%s", folder, file) : -1;
	int error = fd < 0 ? fd : file_reread_number(fd, &number);

	file_close(&fd);
	return error ? NAN : (double)number;
}

double sysfs_highest(double left, double right)
{
	return isnan(left) || right > left ? right : left;
}

bool sysfs_find_child(const struct gpu *gpu, const char *parent, char found[SYSFS_PATH_BYTES])
{
	int length = snprintf(found, SYSFS_PATH_BYTES, "%s/%s/", gpu->sysfs, parent);
	DIR *folder = opendir(found);
	const struct dirent *entry = NULL;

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
				(struct residency_row){ state, strtoull(last, NULL, 10) };
	}
}

void residency_update(const char *folder, const char *file, struct residency *table,
		      struct residency *gained)
{
	char text[SYSFS_PAGE_BYTES];
	const struct residency before = *table;

	file_read(text, sizeof(text), "%s/%s", folder, file);
	residency_parse(text, table);
	*gained = *table;
	if (before.row_count != table->row_count)
		gained->row_count = 0;
	for (size_t i = 0; i < gained->row_count; i++) {
		if (table->rows[i].state != before.rows[i].state ||
		    table->rows[i].ms < before.rows[i].ms)
			gained->row_count = 0;
		gained->rows[i].ms -= before.rows[i].ms;
	}
}
