// The ceiling: a table of three columns, claimed in batches and archived, with no library and no promises.
import { connect } from "../../db/connection";
import { countOf, hasRows, type Contender, type Payload } from "./contender";
import { runBatch } from "./run-batch";
import { spawnConsumers, type Consume } from "./spawn-consumers";

export const consumeBare: Consume<object> = async (url, work, handler) => {
  const sql = connect(url, { name: "bare", max: 4 });
  await sql`select`;
  const [loops, batch] = { instant: [2, 1000], timed: [1, 1000], waits: [1, 5000] }[work.handler] as [
    number,
    number,
  ];

  async function drain(): Promise<void> {
    for (let full = true; full;) {
      const jobs = await sql<{ id: string; payload: Payload }[]>`
        update job set claimed = true where ctid = any (array(
          select ctid from job where not claimed order by id limit ${batch}::integer for update skip locked))
        returning id, payload`;
      if (jobs.length === 0) return;
      await runBatch(
        jobs.map((job) => job.payload),
        handler,
      );
      await sql`
        with done as (
          delete from job where id = any (${`{${jobs.map((job) => job.id).join()}}`}::text::bigint[]) returning id, payload)
        insert into archive select * from done`;
      full = jobs.length === batch;
    }
  }
  return () => sql.listen("job", drain, () => Array.from({ length: loops }, drain));
};

export const bareSql: Contender = {
  name: "Bare SQL",
  library: "bare",
  kind: "ceiling",
  table: "job",
  async install(url) {
    const sql = connect(url, { name: "bare", max: 1 });
    await sql`
      create table job (id bigserial primary key, claimed boolean not null default false, payload json not null);
      create index on job (id) where not claimed;
      create table archive (id bigint not null, payload json not null)`.simple();
    await sql.end();
  },
  async producer(url, max) {
    const sql = connect(url, { name: "bare", max });
    return {
      add: ({ payload }) =>
        sql`insert into job (payload) values (${JSON.stringify(payload)}::text::json) returning pg_notify('job', '')`,
      addMany: (jobs) => sql`
        insert into job (payload)
        select string_to_table(${jobs.map((job) => JSON.stringify(job.payload)).join("\n")}, chr(10))::json`,
      close: () => sql.end(),
    };
  },
  consumers: (url, work, records) => spawnConsumers({ library: "bare", url, work, records, settings: {} }),
  unfinished: (sql) => hasRows(sql, "job"),
  done: (sql) => countOf(sql, "archive"),
};
