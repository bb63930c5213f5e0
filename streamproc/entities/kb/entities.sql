-- From what the sources said to numbered entities, their edges, and every spelling of their names.

CREATE TABLE redirect AS
WITH step AS (SELECT source, min(target) AS target FROM said_redirect GROUP BY source)
SELECT a.source, coalesce(b.target, a.target) AS target
FROM step a LEFT JOIN step b ON a.target = b.source;

-- Link texts show whether an entity is a name or a common noun, unless they were put in lower case.
CREATE TABLE titled_alias AS
WITH summed AS (
    SELECT alias, coalesce(target, entity) AS title, sum(uses)::DOUBLE AS uses
    FROM said_alias LEFT JOIN redirect ON entity = source
    GROUP BY ALL
), cased AS (
    SELECT *, alias = lower(alias) AND alias != upper(alias) AS is_small FROM summed
), total AS (
    SELECT coalesce(avg(is_small::INTEGER) < 0.6, false) AS case_is_kept FROM cased WHERE uses > 0
)
SELECT alias, title, uses, uses > 0 AND case_is_kept AS shows_case,
       shows_case AND is_small AS shows_small
FROM cased, total;

CREATE TABLE titled_relation AS
SELECT DISTINCT coalesce(a.target, subject) AS one, coalesce(b.target, object) AS other
FROM said_relation
LEFT JOIN redirect a ON subject = a.source
LEFT JOIN redirect b ON object = b.source
WHERE one != other;

-- Numbered by rising number of relations, so a list of neighbours starts with the most telling.
CREATE TABLE numbered AS
SELECT (row_number() OVER (ORDER BY sum(inbound + outbound), title) - 1)::INTEGER AS id, title,
       sum(inbound) AS inbound, sum(aliases) AS aliases,
       count_if(shows_small) / (count_if(shows_case) + 1) AS small_share
FROM (
    SELECT title, 0 AS inbound, 0 AS outbound, 1 AS aliases, shows_case, shows_small
    FROM titled_alias
    UNION ALL SELECT one, 0, 1, 0, false, false FROM titled_relation
    UNION ALL SELECT other, 1, 0, 0, false, false FROM titled_relation
)
GROUP BY title;

CREATE TABLE edge AS
WITH pair AS (
    SELECT a.id AS entity, b.id AS neighbour
    FROM titled_relation JOIN numbered a ON one = a.title JOIN numbered b ON other = b.title
)
FROM (FROM pair UNION SELECT neighbour, entity FROM pair)
ORDER BY entity, neighbour;

CREATE TABLE entity AS
WITH total AS (SELECT sum(inbound + 1) / 1e6 AS millions FROM numbered)
SELECT id, title, coalesce(edges, 0) AS degree, inbound, aliases, small_share,
       (inbound + 1) / millions AS fame,
       regexp_replace(title, '( \(.*\)|, .*)$', '') AS bare_title,
       len(string_split(title, ' ')) AS title_words,
       regexp_matches(title, '\d') AS has_number,
       regexp_matches(title, ', ') AS has_comma,
       regexp_matches(title, ' \(.*\)$') AS has_brackets,
       regexp_matches(title, '(song|album|film|novel|series|play)\)$') AS is_work,
       regexp_matches(bare_title, ' \p{Ll}+$') AS ends_small
FROM numbered
LEFT JOIN (SELECT entity AS id, count(*) AS edges FROM edge GROUP BY entity) USING (id), total
ORDER BY id;

-- `origin` holds the bits of `Origin` in kb.py.
CREATE TABLE spelling AS
SELECT alias, id AS entity, uses,
       1 + 16 * contains(lower(bare_title), lower(alias))::INTEGER
         + 32 * contains(lower(alias), lower(bare_title))::INTEGER
         + 64 * (regexp_replace(title, '\P{Lu}', '', 'g') = upper(replace(alias, '.', '')))::INTEGER
         AS origin,
       shows_case, shows_small
FROM titled_alias JOIN entity USING (title)
UNION ALL SELECT title, id, 0, 2, true, false FROM entity
UNION ALL SELECT bare_title, id, 0, 4, false, false FROM entity WHERE bare_title != title
UNION ALL SELECT regexp_extract(title, '^\p{Lu}\S+ (\p{Lu}\S+)$', 1) AS surname, id, 0, 8, false, false
FROM entity WHERE surname != '' AND degree >= 10;
