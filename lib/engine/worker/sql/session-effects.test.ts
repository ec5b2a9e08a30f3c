import { expect, test } from "vitest";
import { effectsOf } from "./session-effects";

test.each([
  "set search_path = a",
  "SET SESSION role x",
  "select 1; /* a /* nested */ note */ set time zone 'UTC'",
  '-- it\'s a note\nset "app.tenant" = 1',
  "select e'\\''; set transaction_timeout = 1",
  "set session characteristics as transaction read only",
  "select pg_catalog.set_config('a.b', concat('x', ','), false)",
  "select set_config('a.b', 'x', true), set_config('a.c', 'x', $1)",
  "do $$ begin if true then set role x; end if; end $$",
  "do $x$ begin perform set_config('a.b', 'x', false); end $x$",
  "create temp table t (id int)",
  "create table pg_temp.t (id int)",
  "select 1 into temp t",
  "select pg_try_advisory_lock(1)",
  "listen news",
  "prepare p as select 1",
  "declare c cursor with hold for select 1",
])("%j outlasts its transaction", (text) => {
  expect(effectsOf(text, [false]).lasting).toBeDefined();
});

test.each([
  "set local search_path = a",
  "set transaction isolation level serializable",
  "set constraints all deferred",
  "update t\nset a = 1",
  "insert into t values ('; set role x', $q$; set role x$q$) on conflict (a) do update set a = 1",
  'select "a; set b" from t -- ; set role x',
  "alter role r set search_path = a",
  "select set_config('a.b', f(1, false), true), set_config('a.c', 'x', $1::boolean)",
  "create function f() returns void language sql as $$ select 1; set role x $$",
  "do $$ begin update t set a = 1; set local role x; end $$",
  "create temp table t on commit drop as select 1",
  "with a as (select 1) insert into temp select * from a",
  "select pg_advisory_xact_lock(1), pg_advisory_unlock(2)",
])("%j does not", (text) => {
  expect(effectsOf(text, [true])).toEqual({});
});

test.each([
  ["select set_config('a.b', 'x', false)", undefined],
  ["select set_config('a.' || $1, 'x', false)", true],
  ["set role x; select pg_advisory_lock(1)", true],
])("%j changes a setting, and ties its job to the connection: %s", (text, pins) => {
  const effects = effectsOf(text);
  expect([effects.sets, effects.pins]).toEqual([true, pins]);
});

test.each([
  ["begin", "open"],
  ["start transaction; savepoint s; rollback to s", "open"],
  ["begin; commit and chain", "open"],
  ["begin; select 1; commit", "closed"],
])("%j has a transaction that is %s", (text, transaction) => {
  expect(effectsOf(text).transaction).toBe(transaction);
});
