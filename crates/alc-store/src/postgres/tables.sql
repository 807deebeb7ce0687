-- The tables of a store. This file and the others run once, with its schema as the search path.
-- In any text, U+0000 is written as U+0001 U+0001, and U+0001 as U+0001 U+0002.

-- One row. The names of counts are hashed with the secret.
CREATE TABLE store (
    version integer PRIMARY KEY,
    secret text NOT NULL
);

-- Programs, and whatever else runs share.
CREATE TABLE texts (
    hash text COLLATE "C" PRIMARY KEY,
    body text NOT NULL
);

CREATE TABLE uses (
    hash text COLLATE "C",
    run bigint,
    PRIMARY KEY (hash, run)
);

-- Times are in milliseconds since 1970.
CREATE TABLE runs (
    key bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    id text COLLATE "C" NOT NULL UNIQUE,
    agent_name text COLLATE "C" NOT NULL,
    user_name text COLLATE "C",
    session text COLLATE "C",
    started_at bigint NOT NULL,
    fence bigint NOT NULL,
    -- The hash of its program, and then of each other text.
    texts text [] NOT NULL,
    labels text [] NOT NULL,
    -- The rest says where it stands.
    status text COLLATE "C" NOT NULL,
    due bigint,
    calls bigint NOT NULL,
    input_tokens bigint NOT NULL,
    output_tokens bigint NOT NULL,
    usd bigint NOT NULL,
    unpriced bigint NOT NULL,
    -- By model, a list of the same five figures.
    costs jsonb NOT NULL,
    digest text,
    words text
);
CREATE INDEX runs_by_start ON runs (status, started_at, id);
CREATE INDEX runs_by_cost ON runs (status, usd, id, started_at);
CREATE INDEX runs_of_agent_by_start ON runs (agent_name, status, started_at, id);
CREATE INDEX runs_of_agent_by_cost ON runs (agent_name, status, usd, id, started_at);
CREATE INDEX runs_by_due ON runs (due) WHERE due IS NOT NULL;

-- Finds runs by their user, their session and their deps. The last four columns repeat the run's.
CREATE TABLE labels (
    run bigint,
    label text COLLATE "C",
    id text COLLATE "C" NOT NULL,
    started_at bigint NOT NULL,
    status text COLLATE "C" NOT NULL,
    usd bigint NOT NULL,
    PRIMARY KEY (run, label)
);
CREATE INDEX labels_by_start ON labels (label, status, started_at, id);
CREATE INDEX labels_by_cost ON labels (label, status, usd, id, started_at);

CREATE TABLE records (
    run bigint,
    seq bigint,
    fence bigint NOT NULL,
    body text NOT NULL,
    PRIMARY KEY (run, seq)
);

-- Each record updates a row here, and the room lets it do so in place.
CREATE TABLE leases (
    run bigint PRIMARY KEY,
    token text COLLATE "C" NOT NULL,
    ends timestamptz NOT NULL
) WITH (fillfactor = 30);

-- An index takes no long text, so it has the start of each name.
CREATE TABLE memory (
    written bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    space text COLLATE "C" NOT NULL,
    key text COLLATE "C" NOT NULL,
    space_start text COLLATE "C" GENERATED ALWAYS AS (left(space, 300)) STORED,
    key_start text COLLATE "C" GENERATED ALWAYS AS (left(key, 300)) STORED,
    value text NOT NULL,
    expires_at bigint
);
CREATE INDEX memory_by_key ON memory (space_start, key_start);
CREATE INDEX memory_by_age ON memory (space_start, written);
CREATE INDEX memory_by_expiry ON memory (space_start, expires_at) WHERE expires_at IS NOT NULL;

-- `../counts.rs` explains these two.
CREATE TABLE counted_calls (
    tally text COLLATE "C",
    call text COLLATE "C",
    is_summed boolean NOT NULL,
    stamp bigint NOT NULL,
    amount numeric NOT NULL,
    expires bigint,
    PRIMARY KEY (tally, call)
);
CREATE INDEX counted_calls_unsummed ON counted_calls (tally) WHERE NOT is_summed;
CREATE INDEX counted_calls_by_expiry ON counted_calls (expires) WHERE expires IS NOT NULL;

CREATE TABLE count_sums (
    tally text COLLATE "C",
    level integer,
    slot bigint,
    total numeric NOT NULL,
    PRIMARY KEY (tally, level, slot)
);
