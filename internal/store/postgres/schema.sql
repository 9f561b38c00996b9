CREATE TABLE contextweaver.format (version integer NOT NULL);
INSERT INTO contextweaver.format VALUES (1);

CREATE TABLE contextweaver.items (
    key     bytea PRIMARY KEY,
    value   bytea NOT NULL,
    version bigint NOT NULL
);
CREATE SEQUENCE contextweaver.versions;

-- A receipt answers a batch that is sent again because its answer was lost.
CREATE TABLE contextweaver.receipts (
    id      bytea PRIMARY KEY,
    applied boolean NOT NULL,
    written timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX ON contextweaver.receipts (written);

-- apply commits a batch, or returns false if a precondition fails. For each key,
-- required is its version (0: absent, NULL: any), and new_values what it becomes
-- (NULL: unchanged, or deleted if deletes says so).
--
-- The keys come sorted and each is locked in turn, so batches cannot deadlock.
-- An absent key is locked by inserting it.
CREATE FUNCTION contextweaver.apply(
    batch bytea, resent boolean, keys bytea[], required bigint[], new_values bytea[], deletes boolean[]
) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    stamp bigint := nextval('contextweaver.versions');
    step  record;
    done  boolean;
BEGIN
    IF stamp % 64 = 0 THEN
        DELETE FROM contextweaver.receipts WHERE id = ANY (ARRAY(
            SELECT id FROM contextweaver.receipts WHERE written < now() - interval '10 minutes'
            ORDER BY written LIMIT 256 FOR UPDATE SKIP LOCKED));
    END IF;

    -- This waits for an earlier attempt that is still running.
    INSERT INTO contextweaver.receipts VALUES (batch, true) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RETURN (SELECT applied FROM contextweaver.receipts WHERE id = batch);
    END IF;

    FOR step IN SELECT * FROM unnest(keys, required, new_values, deletes) AS s (key, version, value, deleted) LOOP
        IF step.version IS NULL THEN
            INSERT INTO contextweaver.items VALUES (step.key, coalesce(step.value, ''), stamp)
            ON CONFLICT (key) DO UPDATE SET value = excluded.value, version = stamp;
        ELSIF step.version = 0 THEN
            INSERT INTO contextweaver.items VALUES (step.key, coalesce(step.value, ''), stamp) ON CONFLICT DO NOTHING;
        ELSIF step.value IS NULL THEN
            PERFORM FROM contextweaver.items WHERE key = step.key AND version = step.version FOR UPDATE;
        ELSE
            UPDATE contextweaver.items SET value = step.value, version = stamp WHERE key = step.key AND version = step.version;
        END IF;
        IF NOT FOUND THEN
            RAISE SQLSTATE 'CW001';
        END IF;
        IF step.deleted OR step.version = 0 AND step.value IS NULL THEN
            DELETE FROM contextweaver.items WHERE key = step.key;
        END IF;
    END LOOP;
    RETURN true;
EXCEPTION WHEN SQLSTATE 'CW001' THEN
    IF NOT resent THEN
        RETURN false;
    END IF;
    -- An earlier attempt may yet arrive, and must come to the same end.
    INSERT INTO contextweaver.receipts VALUES (batch, false)
    ON CONFLICT (id) DO UPDATE SET written = now() RETURNING applied INTO done;
    RETURN done;
END $$;

-- key_part returns the nth of the parts that store.Key joined.
CREATE FUNCTION contextweaver.key_part(key bytea, n integer) RETURNS text LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    FOR i IN 2..n LOOP
        key := substr(key, position('\x0001'::bytea IN key) + 2);
    END LOOP;
    key := substr(key, 1, position('\x0001'::bytea IN key || '\x0001'::bytea) - 1);
    BEGIN
        RETURN convert_from(key, 'UTF8');
    EXCEPTION WHEN data_exception THEN
        RETURN encode(key, 'escape');
    END;
END $$;

-- row_json returns the value of a table's row. jsonb has no room for U+0000 or
-- half a surrogate pair, so the first is replaced and the second left out.
CREATE FUNCTION contextweaver.row_json(stored bytea) RETURNS jsonb LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
    doc text;
BEGIN
    -- With escaped backslashes respelled, every \u that is left starts an escape.
    doc := replace(replace(convert_from(stored, 'UTF8'), '\\', '\u005c'), '\u0000', '\ufffd');
    RETURN regexp_replace(doc, '(\\ud[89ab]..\\ud[c-f]..)|\\ud[89a-f]..', '\1', 'gi')::jsonb -> 'value';
EXCEPTION WHEN data_exception THEN
    RETURN NULL;
END $$;

-- row_space bounds the keys of a table's rows.
CREATE FUNCTION contextweaver.row_space(name text, ending bytea) RETURNS bytea LANGUAGE sql STABLE AS $$
    SELECT '\x726f770001'::bytea || convert_to(name, 'UTF8') || ending
$$;

-- The views are joins, to which PostgreSQL refuses writes.
CREATE VIEW contextweaver.events AS
SELECT contextweaver.key_part(key, 3) AS tenant, data ->> 'id' AS id, (data ->> 'time')::timestamptz AS time,
       data ->> 'event_type' AS event_type, data ->> 'principal' AS principal, data ->> 'status' AS status, data
FROM contextweaver.items, contextweaver.row_json(value) AS data
WHERE key >= contextweaver.row_space('events', '\x0001') AND key < contextweaver.row_space('events', '\x0002');

CREATE VIEW contextweaver.memories AS
SELECT contextweaver.key_part(key, 3) AS tenant, data ->> 'memory_id' AS id, (data ->> 'created_at')::timestamptz AS time,
       data ->> 'text' AS text, data ->> 'trust_level' AS trust_level, data ->> 'status' AS status, data
FROM contextweaver.items, contextweaver.row_json(value) AS data
WHERE key >= contextweaver.row_space('memories', '\x0001') AND key < contextweaver.row_space('memories', '\x0002');

-- Policies belong to the config, so the tenant that one applies to is in its own key.
CREATE VIEW contextweaver.policies AS
SELECT nullif(contextweaver.key_part(key, 4), '') AS tenant, contextweaver.key_part(key, 5) AS name,
       (data #>> '{revisions,-1,version}')::integer AS version, data
FROM contextweaver.items, contextweaver.row_json(value) AS data
WHERE key >= contextweaver.row_space('policies', '\x0001') AND key < contextweaver.row_space('policies', '\x0002');
