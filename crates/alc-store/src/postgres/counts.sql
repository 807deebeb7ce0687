-- The counts that rules keep. `../counts.rs` explains the layout, and has the numbers 16 and 11.
-- Whoever changes a count holds its advisory lock.

CREATE FUNCTION sum_after(name text, start bigint) RETURNS numeric LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT coalesce(sum(amount), 0) FROM counted_calls
        WHERE tally = name AND NOT is_summed AND stamp > start
    ) + (
        SELECT coalesce(sum((
            SELECT sum(total) FROM count_sums WHERE tally = name AND level = step
                AND slot > (start >> (4 * step)) AND slot <= ((start >> (4 * step)) | 15)
        )), 0) FROM generate_series(0, 10) AS step
    );
END $$;

-- What each limit's window holds, in order, as of one moment.
CREATE FUNCTION used(limits jsonb) RETURNS text [] LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN ARRAY(
        SELECT sum_after(it ->> 'tally', (it ->> 'start')::bigint)::text
        FROM jsonb_array_elements(limits) WITH ORDINALITY AS given (it, place) ORDER BY place
    );
END $$;

CREATE FUNCTION change_sums(name text, made bigint, change numeric) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    step integer;
    changed numeric;
BEGIN
    FOR step IN 0..10 LOOP
        INSERT INTO count_sums AS sums VALUES (name, step, made >> (4 * step), change)
        ON CONFLICT (tally, level, slot) DO UPDATE SET total = sums.total + change
        RETURNING total INTO changed;
        IF changed = 0 THEN
            DELETE FROM count_sums WHERE tally = name AND level = step AND slot = made >> (4 * step);
        END IF;
    END LOOP;
END $$;

-- With `due_by`, only if it has expired by then.
CREATE FUNCTION remove_call(name text, call_id text, due_by bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    gone counted_calls;
BEGIN
    DELETE FROM counted_calls
    WHERE tally = name AND call = call_id AND coalesce(expires <= due_by, due_by IS NULL)
    RETURNING * INTO gone;
    IF gone.is_summed THEN PERFORM change_sums(name, gone.stamp, -gone.amount); END IF;
END $$;

CREATE FUNCTION insert_call(fresh counted_calls) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    SELECT count(*) >= 16 INTO fresh.is_summed FROM counted_calls
    WHERE tally = fresh.tally AND NOT is_summed;
    INSERT INTO counted_calls VALUES (fresh.*) ON CONFLICT DO NOTHING;
    IF found AND fresh.is_summed THEN
        PERFORM change_sums(fresh.tally, fresh.stamp, fresh.amount);
    END IF;
END $$;

-- A machine whose clock is ahead must not remove what the others still count.
CREATE FUNCTION sweep_calls(made bigint, most integer) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    due_by bigint := least(made, (extract(epoch FROM clock_timestamp()) * 1000)::bigint);
    due counted_calls;
BEGIN
    FOR due IN SELECT * FROM counted_calls WHERE expires <= due_by ORDER BY expires LIMIT most LOOP
        IF pg_try_advisory_xact_lock(lock_key(due.tally)) THEN
            PERFORM remove_call(due.tally, due.call, due_by);
        END IF;
    END LOOP;
END $$;

-- Gives what each window holds if a limit refuses the call, and else null.
-- With no `limits`, the call is given back.
CREATE FUNCTION apply_counting(counting jsonb) RETURNS text [] LANGUAGE plpgsql AS $$
DECLARE
    call_id text := counting ->> 'call';
    names text [] := ARRAY(SELECT jsonb_array_elements_text(counting -> 'tallies'));
    held text [];
BEGIN
    PERFORM pg_advisory_xact_lock(wanted)
    FROM unnest(ARRAY(SELECT lock_key(name) FROM unnest(names) AS name ORDER BY 1)) AS wanted;
    IF counting -> 'limits' IS NULL THEN
        PERFORM remove_call(name, call_id, NULL) FROM unnest(names) AS name;
        RETURN NULL;
    END IF;
    held := used(counting -> 'limits');
    IF EXISTS (
        SELECT FROM jsonb_array_elements(counting -> 'limits') WITH ORDINALITY AS given (it, place)
        WHERE held[place]::numeric + (it ->> 'amount')::numeric > (it ->> 'most')::numeric
            AND NOT EXISTS (SELECT FROM counted_calls WHERE tally = it ->> 'tally' AND call = call_id)
    ) THEN
        RETURN held;
    END IF;
    PERFORM insert_call(fresh)
    FROM jsonb_populate_recordset(NULL::counted_calls, counting -> 'additions') AS fresh;
    PERFORM sweep_calls((counting ->> 'stamp')::bigint, (counting ->> 'swept')::integer);
    RETURN NULL;
END $$;
