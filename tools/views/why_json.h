/* SPDX-License-Identifier: GPL-2.0 */
/* The answer of why as JSON. */
#ifndef SP_WHY_JSON_H
#define SP_WHY_JSON_H

#include "analysis/answer.h"
#include "views/view.h"

void answer_json(struct json *json, const struct answer *answer);

#endif /* SP_WHY_JSON_H */
