#include "catalog/formula.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define MAX_STEPS 128
#define MAX_DEPTH 16
#define MAX_NAME_BYTES 96
#define DIGITS "0123456789"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_." DIGITS

/* An operator's step has its character. */
enum {
	PUSH_NUMBER = 'n',
	PUSH_INPUT = 'i',
	GREATER = 'm'
};

struct step {
	char operation;
	uint32_t input;
	double number;
};

/* Reverse Polish. */
struct formula {
	double ceiling;
	size_t step_count;
	struct step steps[];
};

struct parser {
	const char *at;
	formula_resolver *resolve;
	void *context;
	int error;
	unsigned nesting;
	unsigned depth;
	size_t step_count;
	struct step steps[MAX_STEPS];
};

static void reject(struct parser *parser, int error)
{
	if (!parser->error)
		parser->error = error;
	parser->at = "";
}

static bool take(struct parser *parser, const char *token)
{
	parser->at += strspn(parser->at, " ");
	if (strncmp(parser->at, token, strlen(token)) != 0)
		return false;
	parser->at += strlen(token);
	return true;
}

static void emit(struct parser *parser, struct step step)
{
	if (step.operation == PUSH_NUMBER || step.operation == PUSH_INPUT)
		parser->depth++;
	else
		parser->depth--;
	if (parser->step_count == MAX_STEPS || parser->depth > MAX_DEPTH)
		reject(parser, -EINVAL);
	else
		parser->steps[parser->step_count++] = step;
}

/* Not strtod(): a client's locale may want a decimal comma. */
static void parse_number(struct parser *parser)
{
	double number = 0;
	double scale = 1;

	while (*parser->at >= '0' && *parser->at <= '9')
		number = number * 10 + (*parser->at++ - '0');
	if (*parser->at == '.')
		for (parser->at++; *parser->at >= '0' && *parser->at <= '9'; parser->at++) {
			number = number * 10 + (*parser->at - '0');
			scale *= 10;
		}
	emit(parser, (struct step){ .operation = PUSH_NUMBER, .number = number / scale });
}

static void parse_name(struct parser *parser)
{
	char name[MAX_NAME_BYTES] = "";
	size_t length = strspn(parser->at, NAME_CHARACTERS);
	int input = -EINVAL;

	if (length && length < sizeof(name)) {
		memcpy(name, parser->at, length);
		input = parser->resolve(parser->context, name);
	}
	parser->at += length;
	if (input < 0)
		reject(parser, input);
	else
		emit(parser, (struct step){ .operation = PUSH_INPUT, .input = (uint32_t)input });
}

static void parse_sum(struct parser *parser);

static void parse_operand(struct parser *parser)
{
	bool greatest = take(parser, "max(");

	if (greatest || take(parser, "(")) {
		if (++parser->nesting > MAX_DEPTH)
			reject(parser, -EINVAL);
		parse_sum(parser);
		while (greatest && take(parser, ",")) {
			parse_sum(parser);
			emit(parser, (struct step){ .operation = GREATER });
		}
		parser->nesting--;
		if (!take(parser, ")"))
			reject(parser, -EINVAL);
	} else if (strspn(parser->at, DIGITS)) {
		parse_number(parser);
	} else {
		parse_name(parser);
	}
}

static void parse_chain(struct parser *parser, const char *first, const char *second,
			void (*parse_part)(struct parser *))
{
	parse_part(parser);
	while (take(parser, first) || take(parser, second)) {
		char operation = parser->at[-1];

		parse_part(parser);
		emit(parser, (struct step){ .operation = operation });
	}
}

static void parse_product(struct parser *parser)
{
	parse_chain(parser, "*", "/", parse_operand);
}

static void parse_sum(struct parser *parser)
{
	parse_chain(parser, "+", "-", parse_product);
}

int formula_compile(const char *text, const char *unit, formula_resolver *resolve, void *context,
		    struct formula **formula)
{
	struct parser parser = { .at = text, .resolve = resolve, .context = context };

	parse_sum(&parser);
	if (*parser.at)
		reject(&parser, -EINVAL);
	if (parser.error)
		return parser.error;

	size_t step_bytes = parser.step_count * sizeof(struct step);
	*formula = malloc(sizeof(**formula) + step_bytes);
	if (!*formula)
		return -ENOMEM;
	(*formula)->ceiling = strcmp(unit, "percent") == 0 ? 100 : INFINITY;
	(*formula)->step_count = parser.step_count;
	memcpy((*formula)->steps, parser.steps, step_bytes);
	return 0;
}

static double apply(char operation, double left, double right)
{
	switch (operation) {
	case '+':
		return left + right;
	case '-':
		return left - right;
	case '*':
		return left * right;
	case '/':
		return right != 0 ? left / right : NAN;
	default:
		return isnan(left) || left > right ? left : right;
	}
}

double formula_evaluate(const struct formula *formula, const double *inputs)
{
	double below[MAX_DEPTH];
	double top = 0;
	size_t depth = 0;

	for (size_t i = 0; i < formula->step_count; i++) {
		const struct step *step = &formula->steps[i];

		if (step->operation == PUSH_INPUT || step->operation == PUSH_NUMBER) {
			below[depth++] = top;
			top = step->operation == PUSH_INPUT ? inputs[step->input] : step->number;
		} else if (depth) {
			top = apply(step->operation, below[--depth], top);
		}
	}
	/* Counters of one sample are read a moment apart, so a ratio can stray a little. */
	return top < 0 ? 0 : top > formula->ceiling ? formula->ceiling : top;
}
