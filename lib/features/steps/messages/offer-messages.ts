import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";

/**
 * A statement that wakes, for each key with news, as many of the jobs in line as it has messages. The jobs take the
 * messages themselves. It gives the `count` of the news that it has read.
 */
export function offerMessages(sql: Queryable, most: number): Fragment {
  return sql`
    with news as (
      delete from signalbox.message_news where id = any (array(
        select id from signalbox.message_news order by id limit ${most}::integer for update skip locked))
      returning key
    ), woken as (
      insert into signalbox.step_wake (job_id)
      select distinct first.job_id from (select distinct key from news) n, lateral (
        select job_id from signalbox.message_wait w where w.key = n.key order by w.id
        limit (select count(*) from (select from signalbox.message m where m.key = n.key limit ${most}::integer) m)) as first)
    select count(*)::integer from news`;
}
