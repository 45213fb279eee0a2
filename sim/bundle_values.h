/* Looks into a bundle. Whatever is missing or of the wrong type reads as NULL, "" or 0. */
#pragma once

#include <json.h>
#include <math.h>
#include <stddef.h>

static inline json_object *bundle_member(json_object *object, const char *key)
{
	return json_object_object_get(object, key);
}

static inline json_object *bundle_item(json_object *array, size_t position)
{
	return json_object_is_type(array, json_type_array)
		       ? json_object_array_get_idx(array, position)
		       : nullptr;
}

static inline const char *bundle_text(json_object *object, const char *key)
{
	json_object *member = bundle_member(object, key);

	return json_object_is_type(member, json_type_string) ? json_object_get_string(member) : "";
}

/* From 0 to 2^63, so it can be cast. */
static inline double bundle_number(json_object *object, const char *key)
{
	double value = json_object_get_double(bundle_member(object, key));

	return value >= 0 && value <= 0x1p63 ? value : 0;
}

static inline json_object *bundle_sample(json_object *gpu, const char *feed, size_t position)
{
	return bundle_item(bundle_member(bundle_member(gpu, feed), "samples"), position);
}

static inline json_object *bundle_values(json_object *gpu, const char *feed, size_t position)
{
	return bundle_member(bundle_sample(gpu, feed, position), "values");
}

/* The mean of a field of the device feed, over the samples that have it; else NaN. */
static inline double bundle_device_mean(json_object *gpu, const char *name)
{
	double sum = 0;
	double count = 0;

	for (size_t i = 0; bundle_sample(gpu, "device", i); i++) {
		json_object *values = bundle_values(gpu, "device", i);

		sum += bundle_number(values, name);
		count += bundle_member(values, name) != nullptr;
	}
	return count > 0 ? sum / count : NAN;
}
