//! What Redis does for each operation, atomically. Each but `DELETE` is safe to send twice.
//!
//! After the prefix, the keys are:
//!
//! | Key | Holds |
//! | --- | --- |
//! | `version` | The format's version |
//! | `runs`, `users:HASH` | The ids of all runs, and of those with one bundle, scored by expiry |
//! | `run:ID` | The summary, the bundle's hash, the fence, its holder and the journal's length |
//! | `records:ID` | A list of `FENCE BODY` |
//! | `lease:ID` | The holder's token, while it keeps renewing |
//! | `bundle:HASH` | A bundle, until its last run goes |
//! | `memory:SPACE`, `ages:SPACE`, `expiries:SPACE` | Key-value memory |

use std::sync::LazyLock;

use redis::Script;

use crate::FORMAT_VERSION;

/// Every script takes these five arguments, and then its own. A token is `STORE-ID/COUNT`.
const PRELUDE: &str = "
    local prefix, lease_ms, expiry_ms, id, token = unpack(ARGV, 1, 5)
    local run, records, lease = prefix..'run:'..id, prefix..'records:'..id, prefix..'lease:'..id
    local call, refuse = redis.call, redis.error_reply

    local version = call('GET', prefix..'version')
    if version and version ~= format_version then
        if (tonumber(version) or 0) > tonumber(format_version) then
            return refuse('NEWER '..version)
        end
        return refuse('WRONGTYPE its version key holds no version')
    end

    local function now()
        local time = call('TIME')
        return time[1] * 1000 + math.floor(time[2] / 1000)
    end

    local function keep(key, deadline)
        if deadline == 'inf' then call('PERSIST', key) else call('PEXPIREAT', key, deadline) end
    end

    local function sweep(hash)
        local users = prefix..'users:'..hash
        call('ZREMRANGEBYSCORE', prefix..'runs', '-inf', now() - 1)
        call('ZREMRANGEBYSCORE', users, '-inf', now() - 1)
        local deadline = call('ZRANGE', users, -1, -1, 'WITHSCORES')[2] or 1
        keep(users, deadline)
        keep(prefix..'bundle:'..hash, deadline)
    end

    local function hold(status_changed)
        call('SET', lease, token, 'PX', lease_ms)
        local finished, hash = unpack(call('HMGET', run, 'finished', 'bundle'))
        local expires = finished == '1' and expiry_ms ~= '0'
        if not (expires or status_changed) then return end
        local deadline = expires and now() + expiry_ms or 'inf'
        keep(run, deadline)
        keep(records, deadline)
        call('ZADD', prefix..'runs', deadline, id)
        call('ZADD', prefix..'users:'..hash, deadline, id)
        sweep(hash)
    end

    local function is_mine()
        return call('HGET', run, 'holder') == token
    end

    local function obstacle()
        if call('EXISTS', run) == 0 then return refuse('UNKNOWN run') end
        local holder = call('GET', lease)
        if holder and holder:match('^[^/]*') ~= token:match('^[^/]*') then
            return refuse('HELD run')
        end
    end
";

pub(super) const NO_ARGUMENTS: Option<u8> = None;

macro_rules! scripts {
    ($($(#[$doc:meta])* $name:ident = $body:literal;)*) => {$(
        $(#[$doc])*
        pub(super) static $name: LazyLock<Script> = LazyLock::new(|| {
            Script::new(&format!("local format_version = '{FORMAT_VERSION}'{PRELUDE}{}", $body))
        });
    )*};
}

scripts! {
    /// The prelude does all the work.
    CHECK_VERSION = "";

    CREATE = "
        local agent_name, started_at, status, finished, hash, bundle = unpack(ARGV, 6, 11)
        if is_mine() then return 1 end
        if call('EXISTS', run) == 1 then return refuse('EXISTS run') end
        call('SET', prefix..'version', format_version)
        call('SET', prefix..'bundle:'..hash, bundle, 'NX')
        call('DEL', records)
        for i = 12, #ARGV do call('RPUSH', records, ARGV[i]) end
        call('HSET', run, 'agent_name', agent_name, 'started_at', started_at, 'status', status,
            'finished', finished, 'bundle', hash, 'fence', 1, 'holder', token, 'length', #ARGV - 11)
        hold(true)
        return 1";

    ACQUIRE = "
        local refusal = obstacle()
        if refusal then return refusal end
        call('HSET', run, 'holder', token)
        hold(false)
        return call('HINCRBY', run, 'fence', 1)";

    /// A lease that lapsed is still good while nobody else has taken the run.
    APPEND = "
        local seq, record, status, finished = tonumber(ARGV[6]), unpack(ARGV, 7, 9)
        if not is_mine() then return refuse('LOST lease') end
        local length = call('LLEN', records)
        if length ~= tonumber(call('HGET', run, 'length')) then return refuse('INCOMPLETE run') end
        if seq == length then
            call('HSET', run, 'length', call('RPUSH', records, record))
        elseif seq ~= length - 1 or call('LINDEX', records, -1) ~= record then
            return refuse('ORDER '..ARGV[6])
        end
        if status then call('HSET', run, 'status', status, 'finished', finished) end
        hold(status)";

    RENEW = "
        if not is_mine() then return refuse('LOST lease') end
        hold(false)";

    RELEASE = "
        if is_mine() then call('HDEL', run, 'holder') end
        if call('GET', lease) == token then call('DEL', lease) end";

    READ = "
        if call('EXISTS', run) == 0 then return refuse('UNKNOWN run') end
        local hash, length = unpack(call('HMGET', run, 'bundle', 'length'))
        local bundle = hash and call('GET', prefix..'bundle:'..hash)
        local journal = call('LRANGE', records, 0, -1)
        if not bundle or #journal ~= tonumber(length) then return refuse('INCOMPLETE run') end
        return {call('HMGET', run, 'agent_name', 'status', 'started_at'), bundle, journal}";

    LIST = "
        local runs = {}
        for _, each in ipairs(call('ZRANGE', prefix..'runs', 0, -1)) do
            local summary = call('HMGET', prefix..'run:'..each, 'agent_name', 'status', 'started_at')
            if summary[1] then runs[#runs + 1] = {each, summary} end
        end
        return runs";

    DELETE = "
        local refusal = obstacle()
        if refusal then return refusal end
        local hash = call('HGET', run, 'bundle')
        call('DEL', run, records, lease)
        call('ZREM', prefix..'runs', id)
        call('ZREM', prefix..'users:'..hash, id)
        sweep(hash)";

    /// Here and in `REMEMBER`, the id is that of a space.
    RECALL = "
        local key, time = unpack(ARGV, 6, 7)
        local memory, ages, expiries = prefix..'memory:'..id, prefix..'ages:'..id, prefix..'expiries:'..id
        for _, expired in ipairs(call('ZRANGEBYSCORE', expiries, '-inf', time)) do
            call('HDEL', memory, expired)
            call('ZREM', ages, expired)
            call('ZREM', expiries, expired)
        end
        return call('HGET', memory, key)";

    REMEMBER = "
        local key, value, expires_at, capacity = unpack(ARGV, 6, 9)
        local memory, ages, expiries = prefix..'memory:'..id, prefix..'ages:'..id, prefix..'expiries:'..id
        call('SET', prefix..'version', format_version)
        call('HSET', memory, key, value)
        call('ZADD', ages, (call('ZRANGE', ages, -1, -1, 'WITHSCORES')[2] or 0) + 1, key)
        call('ZADD', expiries, expires_at, key)
        while call('ZCARD', ages) > tonumber(capacity) do
            local oldest = call('ZPOPMIN', ages)[1]
            call('HDEL', memory, oldest)
            call('ZREM', expiries, oldest)
        end";
}
