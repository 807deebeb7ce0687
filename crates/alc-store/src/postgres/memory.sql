-- Key-value memory. Whoever changes an entry holds its advisory lock, so there is one row of it.

CREATE FUNCTION entry(in_space text, name text) RETURNS SETOF memory LANGUAGE sql STABLE AS $$
    SELECT * FROM memory WHERE space_start = left(in_space, 300) AND key_start = left(name, 300)
        AND space = in_space AND key = name
$$;

CREATE FUNCTION lock_entry(in_space text, name text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM begin_writing(false);
    PERFORM pg_advisory_xact_lock(lock_key(in_space || '/' || name));
END $$;

-- Also clears out what has expired, because only a reader says what time it is.
CREATE FUNCTION recall(in_space text, name text, moment bigint) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM begin_writing(false);
    DELETE FROM memory WHERE written = ANY (ARRAY(
        SELECT written FROM memory
        WHERE space_start = left(in_space, 300) AND space = in_space AND expires_at <= moment
        FOR UPDATE SKIP LOCKED
    ));
    RETURN (SELECT value FROM entry(in_space, name) WHERE coalesce(expires_at > moment, true));
END $$;

CREATE FUNCTION forget(in_space text, name text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM lock_entry(in_space, name);
    DELETE FROM memory WHERE written = (SELECT written FROM entry(in_space, name));
END $$;

CREATE FUNCTION remember(in_space text, name text, given text, expiry bigint, capacity bigint)
RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM lock_entry(in_space, name);
    IF capacity IS NOT NULL THEN PERFORM pg_advisory_xact_lock(lock_key(in_space || ' ')); END IF;
    PERFORM forget(in_space, name);
    INSERT INTO memory (space, key, value, expires_at) VALUES (in_space, name, given, expiry);
    IF capacity IS NOT NULL THEN
        DELETE FROM memory WHERE written = ANY (ARRAY(
            SELECT written FROM memory WHERE space_start = left(in_space, 300) AND space = in_space
            ORDER BY written DESC OFFSET capacity
        ));
    END IF;
END $$;

CREATE FUNCTION replace_entry(
    in_space text, name text, given text, expiry bigint, capacity bigint,
    expected text, receipts text, receipt text
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    PERFORM lock_entry(in_space, name);
    IF (SELECT value FROM entry(in_space, name)) IS DISTINCT FROM expected THEN RETURN false; END IF;
    PERFORM remember(in_space, name, given, expiry, capacity);
    IF receipt IS NOT NULL THEN PERFORM remember(receipts, receipt, given, NULL, NULL); END IF;
    RETURN true;
END $$;

-- It steps from name to name in the index, and so does not read their entries.
CREATE FUNCTION spaces(lowest text, prefix text, most bigint) RETURNS text []
LANGUAGE plpgsql STABLE AS $$
DECLARE
    names text [] := '{}';
    start text := (SELECT min(space_start) FROM memory WHERE space_start >= left(lowest, 300));
BEGIN
    WHILE starts_with(start, left(prefix, 300)) AND cardinality(names) < most LOOP
        IF length(start) < 300 THEN
            names := names || start;
        ELSE
            names := names || ARRAY(
                SELECT DISTINCT space FROM memory
                WHERE space_start = start AND space >= lowest AND starts_with(space, prefix)
                ORDER BY space LIMIT most - cardinality(names)
            );
        END IF;
        start := (SELECT min(space_start) FROM memory WHERE space_start > start);
    END LOOP;
    RETURN names;
END $$;
