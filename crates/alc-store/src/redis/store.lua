-- What Redis does for each operation, atomically. Each but `delete` is safe to send twice;
-- a second `replace` says that it did nothing.
--
-- After the prefix, the keys are:
--
--   version                 The format's version
--   migration               Where the scan of an unfinished migration stands
--   runs, users:HASH        The ids of all runs, and of those with one text, scored by expiry
--   index:STATUS:=AGENT     Each run's start and id, in order. Either filter may be left out
--   index:#LABEL            The same, of the runs with one label
--   index:$                 Each run's cost and id, in order
--   due                     The ids of the runs that will be due, scored by when
--   places                  By id, where a run is in those. It outlasts a run that expires
--   run:ID                  The summary, labels, costs, digest, texts' hashes, fence and holder
--   records:ID              A list of `FENCE BODY`
--   lease:ID                The holder's token, while it keeps renewing
--   bundle:HASH             A bundle or another shared text, until its last run goes
--   spaces, memory:SPACE…   Key-value memory: see `memory.lua`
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

-- Adds a run to the indexes that list it, or takes it out of them.
---@param each string
---@param place string|false START USD LABELS STATUS AGENT
---@param command 'ZADD'|'ZREM'
local function index(each, place, command)
    if not place then return end
    local start, usd, labels, status, agent = place:match('^(%d+) (%d+) (%S*) (%S+) (.*)$')
    local names = {'$', ':', status..':', ':='..agent, status..':='..agent}
    for label in labels:gmatch('[^,]+') do names[#names + 1] = '#'..label end
    for _, name in ipairs(names) do
        local key, entry = prefix..'index:'..name, (name == '$' and usd or start)..each
        if command == 'ZADD' then call(command, key, 0, entry) else call(command, key, entry) end
    end
end

---@param digits string
---@return string
local function padded(digits)
    return string.rep('0', 20 - #digits)..digits
end

---@param each string
local function unlist(each)
    index(each, call('HGET', prefix..'places', each), 'ZREM')
    call('HDEL', prefix..'places', each)
end

local function enlist()
    local start, usd, labels, status, agent =
        unpack(call('HMGET', run, 'started_at', 'usd', 'labels', 'status', 'agent_name'))
    local place = table.concat({padded(start), padded(usd or ''), labels or '', status, agent}, ' ')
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

---@param first integer The place among the arguments of the user
local function own(first)
    local user, session, labels = unpack(arguments, first, first + 2)
    call('HSET', run, 'user', user, 'session', session, 'labels', labels)
end

---@param first integer The place among the arguments of the status
local function stand(first)
    local status, finished, row, words, usd, costs, due = unpack(arguments, first, first + 6)
    if due == '' then call('ZREM', prefix..'due', id) else call('ZADD', prefix..'due', due, id) end
    call('HSET', run, 'status', status, 'finished', finished, 'row', row, 'words', words,
        'usd', usd, 'costs', costs)
    enlist()
end

---@return boolean
local function is_mine()
    return call('HGET', run, 'holder') == token
end

---@param each string
---@return boolean
local function is_anothers(each)
    local holder = call('GET', prefix..'lease:'..each)
    return holder and holder:match('^[^/]*') ~= token:match('^[^/]*')
end

---@return Refusal?
local function obstacle()
    if call('EXISTS', run) == 0 then return refuse('UNKNOWN run') end
    if is_anothers(id) then return refuse('HELD run') end
end

-- For the operations on memory, the id is that of a space.
---@param name? string
---@return Space
local function space(name)
    return load_memory(call, prefix, name or id)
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

---@param from string
---@return string cursor
local function enlist_spaces(from)
    local cursor, keys = unpack(call('SCAN', from, 'COUNT', 500, 'TYPE', 'hash'))
    local start = prefix..'memory:'
    for _, key in ipairs(keys) do
        if key:sub(1, #start) == start then space(key:sub(#start + 1)).enlist() end
    end
    return cursor
end

-- Gives the next cursor, which is empty at the end, and the ids of some runs.
---@return [string, string[]]
function operations.scan()
    local in_memory = arguments[FIRST_OWN]:match('^memory (%d+)$')
    if in_memory then
        local cursor = enlist_spaces(in_memory)
        return {cursor == '0' and '' or 'memory '..cursor, {}}
    end
    local cursor, pairs = unpack(call('ZSCAN', prefix..'runs', arguments[FIRST_OWN], 'COUNT', 200))
    local ids = {}
    for i = 1, #pairs, 2 do ids[#ids + 1] = pairs[i] end
    return {cursor == '0' and 'memory 0' or cursor, ids}
end

-- Another process may have finished the migration, and taken the run further.
function operations.enlist()
    local length = arguments[FIRST_OWN]
    if not call('HGET', run, 'status') then return end
    if length then own(FIRST_OWN + 1) end
    if call('HGET', run, 'length') == length then stand(FIRST_OWN + 4) else enlist() end
end

---@return string|false cursor
function operations.scanned()
    local from, to = unpack(arguments, FIRST_OWN, FIRST_OWN + 1)
    if call('GET', prefix..'migration') == from then
        local bookmark = prefix..'migration'
        if to == '' then call('DEL', bookmark) else call('SET', bookmark, to) end
    end
    return call('GET', prefix..'migration')
end

-- Gives how many it looked at, and the id and the agent of each that no other holder has.
---@return [integer, string[][]]
function operations.due()
    local time, skipped, most = unpack(arguments, FIRST_OWN, FIRST_OWN + 2)
    local ids, free = call('ZRANGEBYSCORE', prefix..'due', 0, time, 'LIMIT', skipped, most), {}
    for _, each in ipairs(ids) do
        local agent = not is_anothers(each) and call('HGET', prefix..'run:'..each, 'agent_name')
        if agent then free[#free + 1] = {each, agent} end
    end
    return {#ids, free}
end

function operations.probe()
    call('SET', prefix..'probe', 1, 'PX', 1)
end

---@return integer|Refusal fence
function operations.create()
    local agent_name, started_at = unpack(arguments, FIRST_OWN, FIRST_OWN + 1)
    local first_text = FIRST_OWN + 13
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
    own(FIRST_OWN + 2)
    stand(FIRST_OWN + 5)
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
    return call('HMGET', run, 'agent_name', 'status', 'started_at', 'user', 'session')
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

-- How many entries each index has, from one on.
---@return integer[]
function operations.sizes()
    local sizes = {}
    for i = FIRST_OWN + 1, #arguments do
        local key = prefix..'index:'..arguments[i]
        sizes[#sizes + 1] = call('ZLEXCOUNT', key, arguments[FIRST_OWN], '+')
    end
    return sizes
end

---@param key string
---@return string[]? summary If the run is there, and passes the filters of a list
local function passing(key)
    local status, agent, since, labels = unpack(arguments, FIRST_OWN + 5, FIRST_OWN + 8)
    local found =
        call('HMGET', key, 'agent_name', 'status', 'started_at', 'user', 'session', 'labels')
    local has = table.remove(found) or ''
    if not found[1] or tonumber(found[3]) < tonumber(since) then return nil end
    if status ~= '' and status ~= found[2] then return nil end
    if agent ~= '' and agent ~= '='..found[1] then return nil end
    for label in labels:gmatch('[^,]+') do
        if not has:find(label, 1, true) then return nil end
    end
    local words = #arguments >= FIRST_OWN + 10 and call('HGET', key, 'words') or ''
    for i = FIRST_OWN + 10, words == '' and 0 or #arguments do
        if not words:find(arguments[i], 1, true) then return nil end
    end
    return found
end

-- Gives where to go on from, unless the index has ended, and each run with its row and its costs.
---@return [string|false, [string, string[], string|false, string|false][]]
function operations.list()
    local name, from, to, most, wanted = unpack(arguments, FIRST_OWN, FIRST_OWN + 4)
    local entries = call('ZREVRANGEBYLEX', prefix..'index:'..name, from, to, 'LIMIT', 0, most)
    local runs = {}
    for _, entry in ipairs(entries) do
        local each = entry:sub(21)
        local key = prefix..'run:'..each
        local summary = passing(key)
        if summary then
            local row = arguments[FIRST_OWN + 9] == '1' and call('HGET', key, 'row')
            runs[#runs + 1] = {each, summary, row ~= '' and row, call('HGET', key, 'costs')}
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
    call('ZREM', prefix..'due', id)
    unlist(id)
    for _, hash in ipairs(texts) do call('ZREM', prefix..'users:'..hash, id) end
    sweep(texts)
end

function operations.forget()
    space().forget(arguments[FIRST_OWN])
end

---@return integer forgotten
function operations.forget_all()
    local own_space = space()
    local keys = own_space.keys(unpack(arguments, FIRST_OWN, FIRST_OWN + 2))
    for _, key in ipairs(keys) do own_space.forget(key) end
    return #keys
end

---@return string[]
function operations.spaces()
    local first, beyond, most = unpack(arguments, FIRST_OWN, FIRST_OWN + 2)
    return call('ZRANGEBYLEX', prefix..'spaces', '['..first, '('..beyond, 'LIMIT', 0, most)
end

---@return [string, string|false, string|false][]
function operations.entries()
    local own_space, entries = space(), {}
    for i, key in ipairs(own_space.keys(unpack(arguments, FIRST_OWN, FIRST_OWN + 2))) do
        entries[i] = own_space.entry(key)
    end
    return entries
end

---@return string|false
function operations.recall()
    local own_space = space()
    own_space.expire(arguments[FIRST_OWN + 1])
    return own_space.get(arguments[FIRST_OWN])
end

function operations.remember()
    local key, value, expires_at, capacity = unpack(arguments, FIRST_OWN, FIRST_OWN + 3)
    call('SET', prefix..'version', format_version)
    space().put(key, value, expires_at, tonumber(capacity) or math.huge)
end

---@return 0|1 replaced
function operations.replace()
    if (space().get(arguments[FIRST_OWN]) or '') ~= arguments[FIRST_OWN + 4] then return 0 end
    operations.remember()
    local receipts, receipt = unpack(arguments, FIRST_OWN + 5, FIRST_OWN + 6)
    if receipt ~= '' then
        space(receipts).put(receipt, arguments[FIRST_OWN + 1], 'inf', math.huge)
    end
    return 1
end

local version = call('GET', prefix..'version')
if version and version ~= format_version and not (version == '1' and operation == 'open') then
    if (tonumber(version) or 0) > tonumber(format_version) then return refuse('NEWER '..version) end
    return refuse('WRONGTYPE its version key holds no version')
end
return operations[operation]()
