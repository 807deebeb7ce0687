-- What Redis does for each operation, atomically. Each but `delete` is safe to send twice;
-- a second `replace` says that it did nothing.
--
-- After the prefix, the keys are:
--
--   version                 The format's version
--   runs, users:HASH        The ids of all runs, and of those with one bundle, scored by expiry
--   run:ID                  The summary, the bundle's hash, the fence, its holder, the length
--   records:ID              A list of `FENCE BODY`
--   lease:ID                The holder's token, while it keeps renewing
--   bundle:HASH             A bundle, until its last run goes
--   memory:SPACE, ages:SPACE, expiries:SPACE      Key-value memory

---@class Redis
---@field call fun(command: string, ...: string|number): any
---@field error_reply fun(message: string): Refusal

---@alias Refusal { err: string }

---@type Redis
local server = redis
---@type string[]
local arguments = ARGV

local call, refuse = server.call, server.error_reply

-- Every operation takes these, and then its own. A token is `STORE-ID/COUNT`.
local operation, format_version, prefix, lease_ms, expiry_ms, id, token = unpack(arguments, 1, 7)
local FIRST_OWN = 8

local run, records, lease = prefix..'run:'..id, prefix..'records:'..id, prefix..'lease:'..id
-- For the operations on memory, the id is that of a space.
local memory, ages, expiries = prefix..'memory:'..id, prefix..'ages:'..id, prefix..'expiries:'..id

---@return number milliseconds
local function now()
    local time = call('TIME')
    return time[1] * 1000 + math.floor(time[2] / 1000)
end

---@param key string
---@param deadline string|number
local function keep(key, deadline)
    if deadline == 'inf' then call('PERSIST', key) else call('PEXPIREAT', key, deadline) end
end

---@param hash string
local function sweep(hash)
    local users = prefix..'users:'..hash
    call('ZREMRANGEBYSCORE', prefix..'runs', '-inf', now() - 1)
    call('ZREMRANGEBYSCORE', users, '-inf', now() - 1)
    local deadline = call('ZRANGE', users, -1, -1, 'WITHSCORES')[2] or 1
    keep(users, deadline)
    keep(prefix..'bundle:'..hash, deadline)
end

---@param status_changed boolean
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

---@return boolean
local function is_mine()
    return call('HGET', run, 'holder') == token
end

---@return Refusal?
local function obstacle()
    if call('EXISTS', run) == 0 then return refuse('UNKNOWN run') end
    local holder = call('GET', lease)
    if holder and holder:match('^[^/]*') ~= token:match('^[^/]*') then
        return refuse('HELD run')
    end
end

local operations = {}

-- The check at the end of this file does all the work.
function operations.check_version() end

---@return integer|Refusal fence
function operations.create()
    local first_record = FIRST_OWN + 6
    local agent_name, started_at, status, finished, hash, bundle =
        unpack(arguments, FIRST_OWN, first_record - 1)
    if is_mine() then return 1 end
    if call('EXISTS', run) == 1 then return refuse('EXISTS run') end
    call('SET', prefix..'version', format_version)
    call('SET', prefix..'bundle:'..hash, bundle, 'NX')
    call('DEL', records)
    for i = first_record, #arguments do call('RPUSH', records, arguments[i]) end
    call('HSET', run, 'agent_name', agent_name, 'started_at', started_at, 'status', status,
        'finished', finished, 'bundle', hash, 'fence', 1, 'holder', token,
        'length', #arguments - first_record + 1)
    hold(true)
    return 1
end

---@return integer|Refusal fence
function operations.acquire()
    local refusal = obstacle()
    if refusal then return refusal end
    call('HSET', run, 'holder', token)
    hold(false)
    return call('HINCRBY', run, 'fence', 1)
end

-- A lease that lapsed is still good while nobody else has taken the run.
---@return Refusal?
function operations.append()
    local number, record, status, finished = unpack(arguments, FIRST_OWN, FIRST_OWN + 3)
    if not is_mine() then return refuse('LOST lease') end
    local seq, length = tonumber(number), call('LLEN', records)
    if length ~= tonumber(call('HGET', run, 'length')) then return refuse('INCOMPLETE run') end
    if seq == length then
        call('HSET', run, 'length', call('RPUSH', records, record))
    elseif seq ~= length - 1 or call('LINDEX', records, -1) ~= record then
        return refuse('ORDER '..number)
    end
    if status then call('HSET', run, 'status', status, 'finished', finished) end
    hold(status ~= nil)
end

---@return Refusal?
function operations.renew()
    if not is_mine() then return refuse('LOST lease') end
    hold(false)
end

function operations.release()
    if is_mine() then call('HDEL', run, 'holder') end
    if call('GET', lease) == token then call('DEL', lease) end
end

---@return [string[], string, string[]]|Refusal
function operations.read()
    if call('EXISTS', run) == 0 then return refuse('UNKNOWN run') end
    local hash, length = unpack(call('HMGET', run, 'bundle', 'length'))
    local bundle = hash and call('GET', prefix..'bundle:'..hash)
    local journal = call('LRANGE', records, 0, -1)
    if not bundle or #journal ~= tonumber(length) then return refuse('INCOMPLETE run') end
    return {call('HMGET', run, 'agent_name', 'status', 'started_at'), bundle, journal}
end

---@return [string, string[]][]
function operations.list()
    local runs = {}
    for _, each in ipairs(call('ZRANGE', prefix..'runs', 0, -1)) do
        local summary = call('HMGET', prefix..'run:'..each, 'agent_name', 'status', 'started_at')
        if summary[1] then runs[#runs + 1] = {each, summary} end
    end
    return runs
end

---@return Refusal?
function operations.delete()
    local refusal = obstacle()
    if refusal then return refusal end
    local hash = call('HGET', run, 'bundle')
    call('DEL', run, records, lease)
    call('ZREM', prefix..'runs', id)
    call('ZREM', prefix..'users:'..hash, id)
    sweep(hash)
end

---@return string|false
function operations.recall()
    local key, time = unpack(arguments, FIRST_OWN, FIRST_OWN + 1)
    for _, expired in ipairs(call('ZRANGEBYSCORE', expiries, '-inf', time)) do
        call('HDEL', memory, expired)
        call('ZREM', ages, expired)
        call('ZREM', expiries, expired)
    end
    return call('HGET', memory, key)
end

function operations.remember()
    local key, value, expires_at, capacity = unpack(arguments, FIRST_OWN, FIRST_OWN + 3)
    call('SET', prefix..'version', format_version)
    call('HSET', memory, key, value)
    call('ZADD', ages, (call('ZRANGE', ages, -1, -1, 'WITHSCORES')[2] or 0) + 1, key)
    call('ZADD', expiries, expires_at, key)
    while call('ZCARD', ages) > tonumber(capacity) do
        local oldest = call('ZPOPMIN', ages)[1]
        call('HDEL', memory, oldest)
        call('ZREM', expiries, oldest)
    end
end

---@return 0|1 replaced
function operations.replace()
    local held = call('HGET', memory, arguments[FIRST_OWN]) or ''
    if held ~= arguments[FIRST_OWN + 4] then return 0 end
    operations.remember()
    return 1
end

local version = call('GET', prefix..'version')
if version and version ~= format_version then
    if (tonumber(version) or 0) > tonumber(format_version) then return refuse('NEWER '..version) end
    return refuse('WRONGTYPE its version key holds no version')
end
return operations[operation]()
