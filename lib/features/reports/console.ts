import type { ChangeSignal } from "../../server/stream/read-pulse";

export const changeSignals: ChangeSignal[] = [
  {
    name: "reportRole",
    read: (sql) => sql`
      select concat((select concat(role, problem) from signalbox.report_role),
        (select string_agg(id::text, ',' order by id) from signalbox.node where lease_until > now()))`,
    affects: ["reports"],
  },
];
