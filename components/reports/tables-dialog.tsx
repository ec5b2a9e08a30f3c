"use client";

import { useQuery } from "@tanstack/react-query";
import { Database } from "lucide-react";
import { useState, type ReactNode } from "react";
import { api } from "../api/client";
import { Button, closeDialog, Dialog, Empty, Field, Input, Loaded } from "../ui";

const MOST_SHOWN = 50;

/** It runs as any preview does, so it finds just what the role of saved reports can read. */
const TABLES = `select c.oid::regclass::text, string_agg(quote_ident(attname), ', ' order by attnum),
  string_agg(attname || ' (' || format_type(atttypid, null) || ')', ', ' order by attnum)
from pg_class c join pg_namespace n on n.oid = relnamespace join pg_attribute on attrelid = c.oid
where relkind in ('r', 'p', 'v', 'm', 'f') and not relispartition and attnum > 0 and not attisdropped
  and nspname not in ('pg_catalog', 'information_schema')
  and has_schema_privilege(n.oid, 'usage') and has_column_privilege(c.oid, attnum, 'select')
group by c.oid order by 1`;

export function TablesDialog({ onPick }: { onPick: (query: string) => void }): ReactNode {
  const [search, setSearch] = useState("");
  const query = useQuery({
    queryKey: ["report-tables"],
    queryFn: () => api.post("/reports/preview", { body: { draft: { sql: TABLES }, limit: 10_000 } }),
    staleTime: 60_000,
  });
  const found =
    query.data?.rows.filter((row) => row.join().toLowerCase().includes(search.trim().toLowerCase())) ?? [];
  function pick(table: string, columns: string): void {
    onPick(`select ${columns}\nfrom ${table}`);
    closeDialog();
  }
  return (
    <Dialog wide title="Tables that reports can read">
      <Field label="Find a table or a column">
        <Input type="search" value={search} onChange={({ target }) => setSearch(target.value)} />
      </Field>
      <Loaded query={query}>
        {({ rows }) => (
          <>
            {rows.length === 0 && (
              <Empty icon={Database} title="There are none yet">
                Ask an admin to grant the role of saved reports <code>select</code> on the tables that you
                need.
              </Empty>
            )}
            <ul className="divide-y">
              {found.slice(0, MOST_SHOWN).map(([table, names, described]) => (
                <li key={table} className="flex items-start gap-3 py-2">
                  <div translate="no" className="min-w-0 grow wrap-anywhere">
                    <p className="font-mono text-xs font-semibold">{table}</p>
                    <p className="text-xs text-muted">{described}</p>
                  </div>
                  <Button
                    size="sm"
                    aria-label={`Insert a query of ${table}`}
                    onClick={() => pick(table ?? "", names ?? "*")}
                  >
                    Insert a query
                  </Button>
                </li>
              ))}
            </ul>
            {rows.length > 0 && found.length === 0 && <p className="text-muted">Nothing matches.</p>}
            {found.length > MOST_SHOWN && (
              <p className="text-muted">There are more. Type a name to find one.</p>
            )}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
