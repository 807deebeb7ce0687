-- What Redis does for each operation, atomically. Each but `delete` is safe to send twice;
-- a second `replace` says that it did nothing.
--
-- After the prefix, the keys are:
--
--   version                 The format's version
--   migration               Where the scan of an unfinished migration stands
--   runs, users:HASH        The ids of all runs, and of those with one text, scored by expiry
--   index:STATUS:=AGENT     Each run's start and id, in order. Either filter may be left out
--   places                  By id, where a run is in those. It outlasts a run that expires
--   run:ID                  The summary, the digest, its texts' hashes, the fence, its holder
--   records:ID              A list of `FENCE BODY`
--   lease:ID                The holder's token, while it keeps renewing
--   bundle:HASH             A bundle or another shared text, until its last run goes
--   memory:SPACE, ages:SPACE, expiries:SPACE      Key-value memory
--   counts:…                What rules count: see `counts.lua`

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

-- Adds a run to the four indexes that list it, or takes it out of them.
---@param each string
---@param place string|false START STATUS AGENT
---@param command 'ZADD'|'ZREM'
local function index(each, place, command)
    if not place then return end
    local start, status, agent = place:match('^(%d+) (%S+) (.*)$')
    for _, filter in ipairs({':', status..':', ':='..agent, status..':='..agent}) do
        local key = prefix..'index:'..filter
        local entry = start..each
        if command == 'ZADD' then call(command, key, 0, entry) else call(command, key, entry) end
    end
end

---@param each string
local function unlist(each)
    index(each, call('HGET', prefix..'places', each), 'ZREM')
    call('HDEL', prefix..'places', each)
end

local function enlist()
    local start, status, agent = unpack(call('HMGET', run, 'started_at', 'status', 'agent_name'))
    local place = string.rep('0', 20 - #start)..start..' '..status..' '..agent
    unlist(id)
    call('HSET', prefix..'places', id, place)
    index(id, place, 'ZADD')
end

---@return string[] hashes The bundle's, and then those of the other texts
local function hashes()
    local all = call('HMGET', run, 'bundle', 'texts')
    local found = {all[1] or ''}
    for hash in (all[2] or ''):gmatch('%S+') do found[#found + 1] = hash end
    return found
end

---@param texts string[]
local function sweep(texts)
    local time = now()
    local due = call('ZRANGEBYSCORE', prefix..'runs', '-inf', time - 1, 'LIMIT', 0, 50)
    for _, expired in ipairs(due) do
        unlist(expired)
        call('ZREM', prefix..'runs', expired)
    end
    for _, hash in ipairs(texts) do
        local users = prefix..'users:'..hash
        call('ZREMRANGEBYSCORE', users, '-inf', time - 1)
        local deadline = call('ZRANGE', users, -1, -1, 'WITHSCORES')[2] or 1
        keep(users, deadline)
        keep(prefix..'bundle:'..hash, deadline)
    end
end

---@param status_changed boolean
local function hold(status_changed)
    call('SET', lease, token, 'PX', lease_ms)
    local expires = call('HGET', run, 'finished') == '1' and expiry_ms ~= '0'
    if not (expires or status_changed) then return end
    local deadline, texts = expires and now() + expiry_ms or 'inf', hashes()
    keep(run, deadline)
    keep(records, deadline)
    call('ZADD', prefix..'runs', deadline, id)
    for _, hash in ipairs(texts) do call('ZADD', prefix..'users:'..hash, deadline, id) end
    sweep(texts)
end

---@param first integer The place among the arguments of the status, which the digest follows
local function stand(first)
    local status, finished, row, words = unpack(arguments, first, first + 3)
    call('HSET', run, 'status', status, 'finished', finished, 'row', row, 'words', words)
    enlist()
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

-- The check at the end of this file refuses any version but ours and the first.
---@return string|false cursor
function operations.open()
    if call('GET', prefix..'version') == '1' then
        call('MSET', prefix..'version', format_version, prefix..'migration', 0)
    end
    return call('GET', prefix..'migration')
end

---@return [string, string[]]
function operations.scan()
    local cursor, pairs = unpack(call('ZSCAN', prefix..'runs', arguments[FIRST_OWN], 'COUNT', 200))
    local ids = {}
    for i = 1, #pairs, 2 do ids[#ids + 1] = pairs[i] end
    return {cursor, ids}
end

-- Another process may have finished the migration, and taken the run further.
function operations.enlist()
    local length, row, words = unpack(arguments, FIRST_OWN, FIRST_OWN + 2)
    if not call('HGET', run, 'status') then return end
    if call('HGET', run, 'length') == length then call('HSET', run, 'row', row, 'words', words) end
    enlist()
end

---@return string|false cursor
function operations.scanned()
    local from, to = unpack(arguments, FIRST_OWN, FIRST_OWN + 1)
    if call('GET', prefix..'migration') == from then
        local bookmark = prefix..'migration'
        if to == '0' then call('DEL', bookmark) else call('SET', bookmark, to) end
    end
    return call('GET', prefix..'migration')
end

function operations.probe()
    call('SET', prefix..'probe', 1, 'PX', 1)
end

---@return integer|Refusal fence
function operations.create()
    local agent_name, started_at = unpack(arguments, FIRST_OWN, FIRST_OWN + 1)
    local first_text = FIRST_OWN + 7
    local first_record = first_text + 2 * tonumber(arguments[first_text - 1])
    if is_mine() then return 1 end
    if call('EXISTS', run) == 1 then return refuse('EXISTS run') end
    call('SET', prefix..'version', format_version)
    local texts = {}
    for i = first_text, first_record - 1, 2 do
        call('SET', prefix..'bundle:'..arguments[i], arguments[i + 1], 'NX')
        texts[#texts + 1] = arguments[i]
    end
    call('DEL', records)
    for i = first_record, #arguments do call('RPUSH', records, arguments[i]) end
    call('HSET', run, 'agent_name', agent_name, 'started_at', started_at, 'bundle', texts[1],
        'texts', table.concat(texts, ' ', 2), 'fence', 1, 'holder', token,
        'length', #arguments - first_record + 1)
    stand(FIRST_OWN + 2)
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
-- A record that is sent again was checked and counted when it first came.
---@param standing integer The place among the arguments of the status, if there is one
---@param check? fun(): string[]? Gives the reply that refuses the record
---@param count? fun()
---@return Refusal|string[]|nil
local function append(standing, check, count)
    local number, record = unpack(arguments, FIRST_OWN, FIRST_OWN + 1)
    if not is_mine() then return refuse('LOST lease') end
    local seq, length = tonumber(number), call('LLEN', records)
    if length ~= tonumber(call('HGET', run, 'length')) then return refuse('INCOMPLETE run') end
    if seq == length then
        local refusal = check and check()
        if refusal then return refusal end
        -- A full Redis refuses only a script's first write, so the counts follow or nothing does.
        call('HSET', run, 'length', call('RPUSH', records, record))
        if count then count() end
    elseif seq ~= length - 1 or call('LINDEX', records, -1) ~= record then
        return refuse('ORDER '..number)
    end
    if arguments[standing] then stand(standing) end
    hold(arguments[standing] ~= nil)
end

---@return Refusal|string[]|nil
function operations.append()
    return append(FIRST_OWN + 2)
end

---@return Counts
local function counts()
    return load_counts(call, prefix..'counts:')
end

---@return string
function operations.secret()
    return counts().secret(arguments[FIRST_OWN])
end

---@return string[]
function operations.used()
    return (counts().check(arguments[FIRST_OWN], ''))
end

---@return Refusal|string[]|nil used
function operations.append_adding()
    local call_id, limits, additions, stamp, most = unpack(arguments, FIRST_OWN + 2, FIRST_OWN + 6)
    local kept = counts()
    return append(FIRST_OWN + 7, function()
        local used, is_admitted = kept.check(limits, call_id)
        return not is_admitted and used or nil
    end, function()
        kept.add(additions, call_id)
        -- A machine whose clock is ahead must not remove what the others still count.
        kept.sweep(math.min(tonumber(stamp) or 0, now()), most)
    end)
end

---@return Refusal|string[]|nil
function operations.append_giving_back()
    local call_id, hashes_of_counts = unpack(arguments, FIRST_OWN + 2, FIRST_OWN + 3)
    return append(FIRST_OWN + 4, nil, function() counts().give_back(hashes_of_counts, call_id) end)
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

---@return string[]|Refusal
function operations.summary()
    if call('EXISTS', run) == 0 then return refuse('UNKNOWN run') end
    return call('HMGET', run, 'agent_name', 'status', 'started_at')
end

---@return string[]|Refusal
function operations.records()
    if call('EXISTS', run) == 0 then return refuse('UNKNOWN run') end
    if call('LLEN', records) ~= tonumber(call('HGET', run, 'length')) then
        return refuse('INCOMPLETE run')
    end
    return call('LRANGE', records, arguments[FIRST_OWN] or 0, -1)
end

---@return [string[], string, string[], string[]]|Refusal
function operations.read()
    local journal, texts = operations.records(), {}
    if journal.err then return journal --[[@as Refusal]] end
    for i, hash in ipairs(hashes()) do
        texts[i] = call('GET', prefix..'bundle:'..hash)
        if not texts[i] then return refuse('INCOMPLETE run') end
    end
    local bundle = table.remove(texts, 1)
    return {operations.summary(), bundle, texts, journal}
end

---@param key string
---@return boolean
local function may_have_words(key)
    local words = #arguments > FIRST_OWN + 5 and call('HGET', key, 'words') or ''
    for i = FIRST_OWN + 6, words == '' and 0 or #arguments do
        if not words:find(arguments[i], 1, true) then return false end
    end
    return true
end

-- Gives where to go on from, unless the index has ended, and the runs.
---@return [string|false, [string, string[], string|false][]]
function operations.list()
    local status, agent, from, most, wanted, with_rows = unpack(arguments, FIRST_OWN, FIRST_OWN + 5)
    local listing = prefix..'index:'..status..':'..agent
    local entries = call('ZREVRANGEBYLEX', listing, from, '-', 'LIMIT', 0, most)
    local runs = {}
    for _, entry in ipairs(entries) do
        local each = entry:sub(21)
        local key = prefix..'run:'..each
        local found = may_have_words(key)
            and call('HMGET', key, 'agent_name', 'status', 'started_at', 'row')
        if found and found[1] then
            local row = with_rows == '1' and found[4] ~= '' and found[4]
            runs[#runs + 1] = {each, {found[1], found[2], found[3]}, row}
            if #runs == tonumber(wanted) then return {'('..entry, runs} end
        end
    end
    return {#entries == tonumber(most) and '('..entries[#entries], runs}
end

---@return Refusal?
function operations.delete()
    local refusal = obstacle()
    if refusal then return refusal end
    local texts = hashes()
    call('DEL', run, records, lease)
    call('ZREM', prefix..'runs', id)
    unlist(id)
    for _, hash in ipairs(texts) do call('ZREM', prefix..'users:'..hash, id) end
    sweep(texts)
end

---@param key string
local function forget(key)
    call('HDEL', memory, key)
    call('ZREM', ages, key)
    call('ZREM', expiries, key)
end

function operations.forget()
    forget(arguments[FIRST_OWN])
end

---@return string|false
function operations.recall()
    local key, time = unpack(arguments, FIRST_OWN, FIRST_OWN + 1)
    for _, expired in ipairs(call('ZRANGEBYSCORE', expiries, '-inf', time)) do forget(expired) end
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
    local receipts, receipt = unpack(arguments, FIRST_OWN + 5, FIRST_OWN + 6)
    if receipt ~= '' then
        call('HSET', prefix..'memory:'..receipts, receipt, arguments[FIRST_OWN + 1])
    end
    return 1
end

local version = call('GET', prefix..'version')
if version and version ~= format_version and not (version == '1' and operation == 'open') then
    if (tonumber(version) or 0) > tonumber(format_version) then return refuse('NEWER '..version) end
    return refuse('WRONGTYPE its version key holds no version')
end
return operations[operation]()
