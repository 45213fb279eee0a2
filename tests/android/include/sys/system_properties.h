/* Stands in for bionic's header. */
#pragma once

int __system_property_set(const char *name, const char *value);
