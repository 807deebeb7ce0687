-- Key-value memory. `store.lua` gets this file as the function `load_memory`.
--
-- After the prefix, the keys are:
--
--   spaces            The names of the spaces, in order
--   memory:SPACE      By key, the value
--   keys:SPACE        The keys, in order
--   ages:SPACE        The keys, scored by the order in which they were written
--   expiries:SPACE    The keys, scored by when they expire

---@type (fun(command: string, ...: string|number): any), string, string
local call, prefix, name = ...

local spaces, values = prefix..'spaces', prefix..'memory:'..name
local keys, ages, expiries = prefix..'keys:'..name, prefix..'ages:'..name, prefix..'expiries:'..name

---@class Space
local space = {}

---@param key string
function space.forget(key)
    call('HDEL', values, key)
    for _, set in ipairs({keys, ages, expiries}) do call('ZREM', set, key) end
    if call('EXISTS', values) == 0 then call('ZREM', spaces, name) end
end

---@param key string
---@return string|false
function space.get(key)
    return call('HGET', values, key)
end

---@param time string
function space.expire(time)
    for _, due in ipairs(call('ZRANGEBYSCORE', expiries, '-inf', time)) do space.forget(due) end
end

---@param key string
---@param value string
---@param expires_at string
---@param capacity number
function space.put(key, value, expires_at, capacity)
    call('HSET', values, key, value)
    call('ZADD', spaces, 0, name)
    call('ZADD', keys, 0, key)
    call('ZADD', ages, (call('ZRANGE', ages, -1, -1, 'WITHSCORES')[2] or 0) + 1, key)
    call('ZADD', expiries, expires_at, key)
    while call('ZCARD', ages) > capacity do space.forget(call('ZRANGE', ages, 0, 0)[1]) end
end

---@param first string
---@param beyond string
---@param most string
---@return string[]
function space.keys(first, beyond, most)
    return call('ZRANGEBYLEX', keys, '['..first, '('..beyond, 'LIMIT', 0, most)
end

---@param key string
---@return [string, string|false, string|false] entry The key, its value, and when it expires
function space.entry(key)
    return {key, space.get(key), call('ZSCORE', expiries, key)}
end

-- Version 1 kept no list of spaces, or of keys.
function space.enlist()
    call('ZADD', spaces, 0, name)
    for _, key in ipairs(call('HKEYS', values)) do call('ZADD', keys, 0, key) end
end

return space
