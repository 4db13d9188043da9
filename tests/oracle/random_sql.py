"""Random SQL over the numbers `a` and `b` and the pools `p` and `q`, free of the documented differences from DuckDB.

Operands are often left without brackets, so that precedence decides what the text means.
"""

import re

# N is a whole number, B a test, T a text, L a list of numbers, M a list of tests, and U a list in no fixed order.
# <x> and <y> are the parameters of a lambda.
FORMS = {
    "N": """N + N; N - N; N * N; - N; ~ N; N & N; N | N; xor(N, N); abs(N); sign(N); (abs(N) % 3); (abs(N) // 2);
        (N >> 1); greatest(N, N); least(N, N, N); coalesce(N, N); nullif(N, N); if(B, N, N); CASE WHEN B THEN N END;
        CASE N WHEN 1 THEN N WHEN N THEN 2 ELSE N END; (B)::INT; CAST(B AS BIGINT); TRY_CAST(N * 50 AS TINYINT)::BIGINT;
        TRY_CAST(N AS UTINYINT)::BIGINT; TRY_CAST(T AS INTEGER); floor((N) / 2)::BIGINT; round((N) / 2)::BIGINT;
        floor(sqrt(abs(N)) * 3)::BIGINT; gcd(N, N); length(T); instr(T, T); (L)[N]; (L)[N]; (L)[-1]; list_extract(L, N);
        list_first(L); list_last(L); len(U); list_count(U); list_sum(U)::BIGINT; list_sum(U)::BIGINT; list_min(U);
        list_max(U); list_unique(U)::BIGINT; list_aggregate(U, 'max'); list_sum(M)::BIGINT; list_position(L, N);
        list_reduce(L, lambda <x>, <y>: N, (N)::BIGINT); list_count(M)""",
    "B": """N < N; N = N; N >= N; N <> N; B AND B; B OR B; NOT B; N IS NULL; B IS NOT NULL; B IS TRUE; B IS NOT FALSE;
        N IS DISTINCT FROM N; N BETWEEN N AND N; N NOT BETWEEN N AND N; N IN (N, N); N NOT IN (N, 2); N IN (L)[:];
        N NOT IN [N, NULL]; list_contains(U, N); list_has_any(U, U); list_has_all(U, U); (U) <@ (U); list_bool_or(M);
        list_bool_and(M); list_max(M); (M)[N]; (L) = (L); (L) < (L); (L) IS NULL; T = T; T < T; T LIKE '%1%';
        T NOT LIKE '1!%' ESCAPE '!'; greatest(B, B); (N)::BOOL; list_contains(M, B)""",
    "T": """T || T; T || N; (N)::VARCHAR; (B)::VARCHAR; (L)::VARCHAR; (M)::VARCHAR; array_to_string(L, ''); if(B, T, T);
        coalesce(T, T); reverse(T); (T)[N]; regexp_replace(T, '1', 'x', 'g'); greatest(T, T); concat(T, N)""",
    "L": """[N, N]; [N, N, N]; [N]; list_sort(U); list_sort(U, 'DESC'); list_sort(U, 'asc', 'nulls first');
        list_reverse_sort(U); list_reverse(L); (L)[N:N]; (L)[N:]; (L)[:N]; (L)[-2:]; (L)[N:N:2]; list_concat(L, L);
        ((L) || (L)); list_append(L, N); list_prepend(N, L); array_pop_back(L); array_pop_front(L); range(least(N, 4));
        range(-1, least(N, 3)); generate_series(least(N, 3), -1, -1); range(least(N, 4), -3, -2);
        generate_series(greatest(N, -3), 4, 3); list_filter(L, lambda <x>: B); list_filter(L, lambda <x>, <y>: B);
        list_transform(L, lambda <x>: N); list_transform(L, lambda <x>, <y>: N); [N FOR <x> IN (L)];
        [N FOR <x> IN (L) IF B]; if(B, L, L); coalesce(L, L); CASE WHEN B THEN L END; list_resize(L, 2)""",
    "M": "[B, B]; [B FOR <x> IN (L)]; list_transform(L, lambda <x>: B); list_sort(M); list_reverse(M); (M)[N:]",
    "U": """L; L; L; L; list_distinct(U); list_intersect(U, U); list_concat(U, U); list_filter(U, lambda <x>: B);
        list_transform(U, lambda <x>: N)""",
}
LEAVES = {
    "N": ["a", "a", "b", "b", "0", "1", "2", "3", "-1", "-2", "NULL::BIGINT"],
    "B": ["a > 0", "b = 2", "true", "NULL::BOOL"],
    "T": ["'1'", "'1%'", "''", "a::VARCHAR"],
    "L": ["p", "p", "q", "q", "[1, 2, 2]", "[3, 1]"],
    "M": ["[a > 0]"],
    "U": ["p", "q"],
}


def expression(random, kind, depth, variables=()):
    if depth <= 0:
        return random.choice([*LEAVES[kind], *(variables * 6 if kind == "N" else ())])
    form = " ".join(random.choice(FORMS[kind].split(";")).split())
    names = dict(zip("xy", random.sample("uvw", 2), strict=True))
    bound = tuple(names[letter] for letter in re.findall(r"<([xy])>", form))
    form = re.sub(r"<([xy])>", lambda found: names[found[1]], form)

    def operand(found):
        in_lambda = found[0] in "NB" and form[found.end() : found.end() + 3] != ")::"
        visible = variables + bound if in_lambda else variables
        text = expression(random, found[0], depth - random.randint(1, 2), visible)
        return f"({text})" if random.random() < 0.3 else text

    return re.sub(r"\b[NBTLMU]\b", operand, form)
