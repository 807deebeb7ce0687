-- What changes a run. Each operation is one call, and so one round trip and one transaction.
-- Locks are taken in one order: a run's lease, then counts or the texts, then the run's row.

-- The key of an advisory lock, which differs from schema to schema.
CREATE FUNCTION lock_key(name text) RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT hashtextextended(name COLLATE "C", 'store'::regclass::oid::bigint)
$$;

-- Whether this transaction's commit waits for the disk, whatever the server's default.
CREATE FUNCTION begin_writing(is_synced boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- Whoever has waited for a lock must then see what its last holder wrote.
    IF current_setting('transaction_isolation') <> 'read committed' THEN
        RAISE 'alc needs `default_transaction_isolation` to be `read committed`';
    END IF;
    IF NOT is_synced THEN
        PERFORM set_config('synchronous_commit', 'off', true);
    ELSIF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
END $$;

-- What could make the server lose a commit that it has acknowledged. Null if nothing.
CREATE FUNCTION unsafe_settings() RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN nullif(concat_ws(' and ',
        CASE WHEN current_setting('fsync') = 'off' THEN '`fsync = off`' END,
        CASE WHEN current_setting('full_page_writes') = 'off' THEN '`full_page_writes = off`' END,
        (SELECT string_agg(format('the unlogged table `%s`', relname), ' and ') FROM pg_class
         WHERE oid = ANY ('{runs, records, counted_calls, count_sums}'::regclass[])
             AND relpersistence = 'u')
    ), '');
END $$;

CREATE FUNCTION lease_end(lease_ms bigint) RETURNS timestamptz LANGUAGE sql AS $$
    SELECT clock_timestamp() + lease_ms * interval '1 millisecond'
$$;

-- A token is `HOLDER/COUNT`, and a holder may always take a run from itself.
CREATE FUNCTION take_lease(run_key bigint, own text, lease_ms bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO leases AS held VALUES (run_key, own, lease_end(lease_ms))
    ON CONFLICT (run) DO UPDATE SET token = own, ends = excluded.ends
    WHERE held.ends <= clock_timestamp() OR split_part(held.token, '/', 1) = split_part(own, '/', 1);
    RETURN found;
END $$;

CREATE TYPE hold AS (refusal text, run bigint, fence bigint, secret text);

-- `fields` is a row of `runs`. Of its texts, those are given that the store may lack.
CREATE FUNCTION create_run(
    fields jsonb, own text, lease_ms bigint,
    given_hashes text [], given_texts text [], fences bigint [], bodies text []
) RETURNS hold LANGUAGE plpgsql AS $$
DECLARE
    fresh runs := jsonb_populate_record(NULL::runs, fields);
    run_key bigint;
BEGIN
    PERFORM begin_writing(true);
    PERFORM pg_advisory_xact_lock_shared(lock_key('texts'));
    IF EXISTS (
        SELECT FROM unnest(fresh.texts) AS needed WHERE needed <> ALL (given_hashes)
            AND NOT EXISTS (SELECT FROM texts WHERE hash = needed)
    ) THEN
        RETURN ROW('texts', NULL, NULL, NULL)::hold;
    END IF;
    INSERT INTO runs (
        id, agent_name, user_name, session, started_at, fence, texts, labels, status, due,
        calls, input_tokens, output_tokens, usd, unpriced, costs, digest, words
    ) VALUES (
        fresh.id, fresh.agent_name, fresh.user_name, fresh.session, fresh.started_at, 1,
        fresh.texts, fresh.labels, fresh.status, fresh.due, fresh.calls, fresh.input_tokens,
        fresh.output_tokens, fresh.usd, fresh.unpriced, fresh.costs, fresh.digest, fresh.words
    ) ON CONFLICT (id) DO NOTHING RETURNING key INTO run_key;
    IF found THEN
        INSERT INTO leases VALUES (run_key, own, lease_end(lease_ms));
        INSERT INTO texts SELECT * FROM unnest(given_hashes, given_texts) ORDER BY 1
        ON CONFLICT DO NOTHING;
        INSERT INTO uses SELECT DISTINCT unnest(fresh.texts), run_key;
        INSERT INTO labels
        SELECT run_key, unnest(fresh.labels), fresh.id, fresh.started_at, fresh.status, fresh.usd;
        INSERT INTO records SELECT run_key, place - 1, written_by, record
        FROM unnest(fences, bodies) WITH ORDINALITY AS given (written_by, record, place);
    ELSE
        -- This may be the same call, sent again.
        UPDATE leases SET ends = lease_end(lease_ms)
        WHERE token = own AND run = (SELECT key FROM runs WHERE id = fresh.id)
        RETURNING run INTO run_key;
        IF NOT found THEN RETURN ROW('exists', NULL, NULL, NULL)::hold; END IF;
    END IF;
    RETURN ROW(NULL, run_key, 1, (SELECT secret FROM store))::hold;
END $$;

CREATE FUNCTION acquire_run(run_id text, own text, lease_ms bigint) RETURNS hold
LANGUAGE plpgsql AS $$
DECLARE
    run_key bigint := (SELECT key FROM runs WHERE id = run_id);
    raised bigint;
BEGIN
    PERFORM begin_writing(false);
    IF run_key IS NOT NULL AND NOT take_lease(run_key, own, lease_ms) THEN
        RETURN ROW('held', NULL, NULL, NULL)::hold;
    END IF;
    UPDATE runs SET fence = fence + 1 WHERE key = run_key RETURNING fence INTO raised;
    IF NOT found THEN
        DELETE FROM leases WHERE run = run_key;
        RETURN ROW('unknown', NULL, NULL, NULL)::hold;
    END IF;
    RETURN ROW(NULL, run_key, raised, (SELECT secret FROM store))::hold;
END $$;

CREATE FUNCTION stand(run_key bigint, standing runs) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    UPDATE runs SET
        status = standing.status, due = standing.due, calls = standing.calls,
        input_tokens = standing.input_tokens, output_tokens = standing.output_tokens,
        usd = standing.usd, unpriced = standing.unpriced, costs = standing.costs,
        digest = standing.digest, words = standing.words
    WHERE key = run_key;
    UPDATE labels SET status = standing.status, usd = standing.usd WHERE run = run_key;
END $$;

-- A lease that lapsed is still good while nobody else has taken the run. A record that is sent
-- again was checked and counted when it first came.
CREATE FUNCTION append_record(
    run_key bigint, own text, lease_ms bigint, number bigint, written_by bigint, record text,
    is_synced boolean, must_be_safe boolean, standing jsonb, counting jsonb,
    OUT refusal text, OUT details text []
) LANGUAGE plpgsql AS $$
DECLARE
    length bigint;
BEGIN
    PERFORM begin_writing(is_synced);
    IF must_be_safe AND unsafe_settings() IS NOT NULL THEN
        SELECT 'unsafe', ARRAY[unsafe_settings()] INTO refusal, details;
        RETURN;
    END IF;
    UPDATE leases SET ends = lease_end(lease_ms) WHERE run = run_key AND token = own;
    IF NOT found THEN
        refusal := 'lost';
        RETURN;
    END IF;
    SELECT coalesce(max(seq) + 1, 0) INTO length FROM records WHERE run = run_key;
    IF number = length THEN
        IF counting IS NOT NULL THEN details := apply_counting(counting); END IF;
        IF details IS NOT NULL THEN
            refusal := 'limit';
            RETURN;
        END IF;
        INSERT INTO records VALUES (run_key, number, written_by, record);
    ELSIF number <> length - 1 OR NOT EXISTS (
        SELECT FROM records
        WHERE run = run_key AND seq = number AND fence = written_by AND body = record
    ) THEN
        refusal := 'order';
        RETURN;
    END IF;
    IF standing IS NOT NULL THEN
        PERFORM stand(run_key, jsonb_populate_record(NULL::runs, standing));
    END IF;
END $$;

-- A lease that is locked is being renewed by an append.
CREATE FUNCTION renew_leases(tokens text [], lease_ms bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM begin_writing(false);
    UPDATE leases SET ends = lease_end(lease_ms) WHERE run = ANY (ARRAY(
        SELECT run FROM leases WHERE token IN (SELECT unnest(tokens)) FOR UPDATE SKIP LOCKED
    ));
END $$;

CREATE FUNCTION release_run(run_key bigint, own text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM begin_writing(false);
    DELETE FROM leases WHERE run = run_key AND token = own;
END $$;

-- Gives a refusal, or null.
CREATE FUNCTION delete_run(run_id text, own text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    taken hold := acquire_run(run_id, own, 0);
    hashes text [];
BEGIN
    IF taken.refusal IS NOT NULL THEN RETURN taken.refusal; END IF;
    DELETE FROM records WHERE run = taken.run;
    DELETE FROM labels WHERE run = taken.run;
    DELETE FROM leases WHERE run = taken.run;
    DELETE FROM runs WHERE key = taken.run RETURNING texts INTO hashes;
    DELETE FROM uses WHERE hash = ANY (hashes) AND run = taken.run;
    PERFORM pg_advisory_xact_lock(lock_key('texts'));
    DELETE FROM texts
    WHERE hash = ANY (hashes) AND NOT EXISTS (SELECT FROM uses WHERE uses.hash = texts.hash);
    RETURN NULL;
END $$;

-- Fails where a record would. If it is synced, then so is all that was committed before it.
CREATE FUNCTION touch(is_synced boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM begin_writing(is_synced);
    UPDATE store SET version = version;
END $$;
