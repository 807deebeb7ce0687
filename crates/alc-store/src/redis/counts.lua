-- The counts that rules keep. `store.lua` gets this file as the function `load_counts`, and
-- `../counts.rs` explains the layout. No key expires, so no `volatile-…` policy can evict one.
--
-- After the prefix and `counts:`, the keys are:
--
--   secret                  What each COUNT and CALL is hashed with
--   few:COUNT, many:COUNT   By call, `STAMP AMOUNT`: a count's first calls, and the rest
--   sums:COUNT              By `LEVEL:SLOT`, the total of the rest
--   expiries                Each `COUNT CALL` that expires, scored by when

---@type fun(command: string, ...: string|number): any, string
local call, prefix = ...

local FEW, LEVELS = 16, 11
local expiries = prefix..'expiries'

-- Lua's numbers are exact only up to 2^53, so a quantity is three groups of twelve digits.
-- A group may be negative or too large until `carried`.
---@alias Quantity [number, number, number]
local GROUP = 1e12

---@param sum Quantity
---@param digits string|false
---@param sign 1|-1
---@return Quantity sum
local function add_to(sum, digits, sign)
    if not digits then return sum end
    sum[1] = sum[1] + sign * (tonumber(digits:sub(1, -25)) or 0)
    sum[2] = sum[2] + sign * (tonumber(digits:sub(-24, -13)) or 0)
    sum[3] = sum[3] + sign * tonumber(digits:sub(-12))
    return sum
end

---@param digits string|false
---@return Quantity
local function parsed(digits)
    return add_to({0, 0, 0}, digits, 1)
end

-- Then only the first group can be negative.
---@param sum Quantity
---@return Quantity sum
local function carried(sum)
    for i = 3, 2, -1 do
        local carry = math.floor(sum[i] / GROUP)
        sum[i], sum[i - 1] = sum[i] - carry * GROUP, sum[i - 1] + carry
    end
    return sum
end

---@param sum Quantity
---@return string digits
local function written(sum)
    return string.format('%.0f%012.0f%012.0f', unpack(carried(sum))):match('^0*(.+)$')
end

---@param count string
---@param start number
---@return string digits
local function sum_after(count, start)
    local sum, sums = parsed(false), prefix..'sums:'..count
    for _, entry in ipairs(call('HVALS', prefix..'few:'..count)) do
        local stamp, amount = entry:match('(%d+) (%d+)')
        if tonumber(stamp) > start then add_to(sum, amount, 1) end
    end
    if call('EXISTS', sums) == 0 then return written(sum) end
    local slots = {}
    for level = 0, LEVELS - 1 do
        local slot = math.floor(start / 16 ^ level)
        for later = slot + 1, slot - slot % 16 + 15 do slots[#slots + 1] = level..':'..later end
    end
    for _, total in ipairs(#slots > 0 and call('HMGET', sums, unpack(slots)) or {}) do
        add_to(sum, total, 1)
    end
    return written(sum)
end

---@param count string
---@param entry string STAMP AMOUNT
---@param sign 1|-1
local function change_sums(count, entry, sign)
    local sums, stamp, amount = prefix..'sums:'..count, entry:match('(%d+) (%d+)')
    for level = 0, LEVELS - 1 do
        local slot = level..':'..math.floor(tonumber(stamp) / 16 ^ level)
        local total = written(add_to(parsed(call('HGET', sums, slot)), amount, sign))
        if total == '0' then call('HDEL', sums, slot) else call('HSET', sums, slot, total) end
    end
end

---@param count string
---@param id string
---@return boolean
local function holds(count, id)
    local among_few = call('HEXISTS', prefix..'few:'..count, id)
    return among_few + call('HEXISTS', prefix..'many:'..count, id) > 0
end

---@param count string
---@param id string
---@param entry string STAMP AMOUNT
---@param expires string Empty for never
local function insert(count, id, entry, expires)
    if holds(count, id) then return end
    if call('HLEN', prefix..'few:'..count) < FEW then
        call('HSET', prefix..'few:'..count, id, entry)
    else
        call('HSET', prefix..'many:'..count, id, entry)
        change_sums(count, entry, 1)
    end
    if expires ~= '' then call('ZADD', expiries, expires, count..' '..id) end
end

---@param count string
---@param id string
local function remove(count, id)
    local summed = call('HGET', prefix..'many:'..count, id)
    if summed then change_sums(count, summed, -1) end
    call('HDEL', prefix..(summed and 'many:' or 'few:')..count, id)
    call('ZREM', expiries, count..' '..id)
end

---@class Counts
local counts = {}

---@param fresh string The secret from now on, if there is none
---@return string
function counts.secret(fresh)
    local secret = call('GET', prefix..'secret')
    if not secret then call('SET', prefix..'secret', fresh) end
    return secret or fresh
end

-- Gives what each window holds, and whether every limit admits the call.
---@param limits string Each as `COUNT START AMOUNT MOST,`, where the last may be empty
---@param id string
---@return string[], boolean
function counts.check(limits, id)
    local used, is_admitted = {}, true
    for count, start, amount, most in limits:gmatch('(%x+) (%d+) (%d+) (%d*),') do
        used[#used + 1] = sum_after(count, tonumber(start) or 0)
        if not holds(count, id) and most ~= '' then
            local left = carried(add_to(add_to(parsed(most), used[#used], -1), amount, -1))
            is_admitted = is_admitted and left[1] >= 0
        end
    end
    return used, is_admitted
end

---@param additions string Each as `COUNT STAMP AMOUNT EXPIRES,`, where the last may be empty
---@param id string
function counts.add(additions, id)
    for count, entry, expires in additions:gmatch('(%x+) (%d+ %d+) (%d*),') do
        insert(count, id, entry, expires)
    end
end

---@param hashes string Each as `COUNT,`
---@param id string
function counts.give_back(hashes, id)
    for count in hashes:gmatch('%x+') do remove(count, id) end
end

---@param stamp number
---@param most string
function counts.sweep(stamp, most)
    for _, due in ipairs(call('ZRANGEBYSCORE', expiries, '-inf', stamp, 'LIMIT', 0, most)) do
        remove(due:match('(%x+) (%x+)'))
    end
end

return counts
