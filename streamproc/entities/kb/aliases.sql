-- From keyed spellings to aliases, their candidates, and what is known of single words.

CREATE TABLE pairing AS
WITH summed AS (
    SELECT key, entity AS id, sum(uses) AS seen, bit_or(origin) AS origin FROM keyed GROUP BY ALL
), total AS (SELECT sum(seen) > 0 AS has_counts FROM summed)
-- Without any counts, take each relation to an entity for one use of its title.
SELECT key, id AS entity, title, origin,
       CASE WHEN has_counts THEN seen
            WHEN origin & 6 THEN inbound + 1
            WHEN origin & 1 THEN (inbound + 1) / (aliases + 1)
            ELSE 0 END AS times,
       (times + 1) * sqrt(degree + 1) * (1 + (origin & 2) / 2) AS prior
FROM summed JOIN entity USING (id), total;

CREATE TABLE candidate AS
WITH total AS (SELECT sum(times) / 1e6 AS millions FROM pairing),
     own AS (SELECT entity, sum(times) AS entity_times FROM pairing GROUP BY entity)
SELECT key, entity, origin, prior, times / millions AS uses,
       times / (entity_times + 1) AS share_of_entity,
       row_number() OVER (PARTITION BY key ORDER BY prior DESC, title) AS place
FROM pairing JOIN own USING (entity), total
QUALIFY place <= 256
ORDER BY key, place;

CREATE TABLE alias AS
SELECT row_number() OVER (ORDER BY key) - 1 AS id, *
FROM (
    SELECT key, min(joined_key) AS joined_key,
           sum(uses * shows_small::INTEGER) / (sum(uses) + 1) AS small_share
    FROM keyed GROUP BY key
) JOIN (
    SELECT key, count(*) AS candidates, max(prior) AS prior, sum(uses) AS uses
    FROM candidate GROUP BY key
) USING (key)
ORDER BY key;

CREATE TABLE joined AS
SELECT joined_key AS key, arg_max(id, (prior, id)) AS alias FROM alias GROUP BY ALL ORDER BY key;

-- Only titles and link texts show how a word is written: other aliases are often put in one case.
-- A first word has a capital anyway, unless it opens a name of two words.
CREATE TABLE word AS
WITH written AS (
    SELECT key, count(*) AS total, count_if(is_small) AS small,
           count_if(is_capital AND (in_full_name OR NOT is_first)) AS capital,
           count_if(in_full_name AND origin & 1 = 0 AND is_first) AS given,
           count_if(in_full_name AND origin & 1 = 0 AND NOT is_first) AS family
    FROM written_word WHERE shows_case OR (origin = 4 AND in_full_name) GROUP BY key
), listed AS (
    SELECT key, max(zipf) FILTER (home) AS at_home, max(zipf) FILTER (NOT home) AS most_abroad,
           sum(greatest(zipf - 3, 0)) FILTER (NOT home) / 6 + 3 AS mean_abroad
    FROM listed_word GROUP BY key
), everything AS (SELECT sum(total) / 1e6 AS millions FROM written)
SELECT key, coalesce(at_home, 0) AS zipf, coalesce(mean_abroad, 3) AS zipf_abroad,
       coalesce(most_abroad, 0) AS top_zipf_abroad,
       coalesce((capital + 0.5) / (capital + small + 1), 0.5) AS capital_share,
       coalesce(small / millions, 0) AS small_uses,
       coalesce(capital / millions, 0) AS capital_uses,
       coalesce(given / (total + 2), 0) AS given_share,
       coalesce(family / (total + 2), 0) AS family_share
FROM written FULL JOIN listed USING (key), everything
ORDER BY key;

CREATE TABLE by_title AS SELECT id AS entity FROM entity ORDER BY title;
