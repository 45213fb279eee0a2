/* Values as people read them. NaN is "-". */
#pragma once

struct quantity {
	char number[32]; /* "1.25" */
	char unit[32];	 /* "GB/s" */
	char text[64];	 /* "1.25 GB/s" */
};

/* Scaled to a handy unit, with three or four digits. `unit` is spelt as in struct gpuring_field. */
struct quantity quantity_scaled(double value, const char *unit);

/* Every digit of a whole number, in groups of three. */
struct quantity quantity_exact(double value, const char *unit);

/* The relative change, with its sign: "+12.5%". */
struct quantity quantity_change(double before, double after);

/* What one `symbol`, such as "ms", is in `unit`; 0 if it does not measure that. */
double quantity_factor(const char *symbol, const char *unit);

/* How values of `unit` are mostly written, such as "ms"; NULL if in the unit itself. */
const char *quantity_usual_symbol(const char *unit);
