/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a command's JSON view adds its members with. Output goes straight to
 * the file, as a report can be far larger than its profile. @name is NULL
 * within an array.
 */
#ifndef SP_JSON_H
#define SP_JSON_H

#include "formats/options.h"

#define JSON_FORMAT_VERSION	1

/* @bracket is '{' or '[', and '}' or ']'. */
void json_open(struct json *json, const char *name, char bracket);
void json_close(struct json *json, char bracket);
/* @text is printable UTF-8, as the strings of a profile are. */
void json_string(struct json *json, const char *name, const char *text);
/* @string is the id of one of those strings. */
void json_id(struct json *json, const char *name, u32 string);
void json_number(struct json *json, const char *name, total_t number);
/* @a - @b, which can be negative. */
void json_difference(struct json *json, const char *name, total_t a, total_t b);
void json_bool(struct json *json, const char *name, bool value);
void json_stack(struct json *json, const char *name, struct stack stack);

/* These add members to the object that is open. */
void json_span_sum(struct json *json, const struct span_sum *sum);
/* "comm", "tid" and "pid". */
void json_task(struct json *json, const struct party *task);
/* The objects "host" and "window". */
void json_origin(struct json *json, const struct profile *profile);
/* An array of objects, named after the table's schema. */
void json_table(struct json *json, const struct table *table);

#endif /* SP_JSON_H */
