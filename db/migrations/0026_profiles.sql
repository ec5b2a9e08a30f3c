-- A request may be for a CPU profile, in place of a stack.
alter table signalbox.stack_request add column profile_ms integer, add column profile json;
