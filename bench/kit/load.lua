-- Makes wrk send the requests of a file in order, from a given place, and print its result as JSON.
-- The file holds whole HTTP requests with a NUL after each.

local requests = {}
local place = 0

function init(args)
    local file = assert(io.open(args[1], "rb"))
    for text in file:read("*a"):gmatch("(%Z+)%z") do
        requests[#requests + 1] = text
    end
    file:close()
    place = tonumber(args[2])
end

function request()
    place = place % #requests + 1
    return requests[place]
end

function done(summary, latency)
    local errors = summary.errors
    print(string.format('{"requests":%d,"seconds":%f,"p99_ms":%f,"errors":%d}',
        summary.requests, summary.duration / 1e6, latency:percentile(99) / 1e3,
        errors.connect + errors.read + errors.write + errors.status + errors.timeout))
end
