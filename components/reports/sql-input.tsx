"use client";

import { lexSql, type Token } from "@/lib/features/reports/model/lex-sql";
import clsx from "clsx";
import { useMemo, type ReactNode } from "react";
import { Textarea } from "../ui";

const KEYWORDS = new Set(
  `all and any as asc between by case cross desc distinct else end except exists false filter from full group having ilike in
  inner intersect is join lateral left like limit not null offset on or order outer over partition recursive right select then
  true union using values when where with`.split(/\s+/),
);

function colourOf({ kind, text }: Token): string | undefined {
  if (kind === "param") return "rounded-sm bg-warn-soft text-warn";
  if (kind === "quoted" && !text.startsWith('"')) return "text-ok";
  return kind === "word" && KEYWORDS.has(text) ? "text-busy" : undefined;
}

/** What lies between tokens is blank or a comment. */
function coloured(sql: string): ReactNode[] {
  const parts: ReactNode[] = [];
  const add = (text: string, className: string | undefined): void =>
    void parts.push(
      className && text.trim() ? (
        <span key={parts.length} className={className}>
          {text}
        </span>
      ) : (
        text
      ),
    );
  let from = 0;
  for (const token of lexSql(sql)) {
    add(sql.slice(from, token.start), "text-muted");
    add(sql.slice(token.start, token.end), colourOf(token));
    from = token.end;
  }
  add(`${sql.slice(from)}\n`, "text-muted");
  return parts;
}

const LEAST_LINES = 12;
const TEXT = "py-2 font-mono text-xs leading-5 pointer-coarse:text-base";

interface SqlInputProps {
  value: string;
  onChange: (value: string) => void;
  /** At Ctrl+Enter. */
  onRun: () => void;
  faultyLine: number | undefined;
}

/** A plain textarea over a coloured copy of its text, so that the browser's editing, undo and screen readers all work. */
export function SqlInput({ value, onChange, onRun, faultyLine }: SqlInputProps): ReactNode {
  const parts = useMemo(() => coloured(value), [value]);
  const lines = Math.max(LEAST_LINES, value.split("\n").length);
  return (
    <div
      translate="no"
      className="max-h-128 overflow-auto rounded-md border border-edge bg-surface has-focus-visible:outline-2 has-focus-visible:outline-busy"
    >
      <div className="flex w-max min-w-full">
        <div
          aria-hidden
          className={clsx(TEXT, "sticky left-0 z-10 min-w-9 bg-sunken text-right text-muted select-none")}
        >
          {Array.from({ length: lines }, (_, index) => (
            <div key={index} className={clsx("px-2", index + 1 === faultyLine && "bg-bad text-surface")}>
              {index + 1}
            </div>
          ))}
        </div>
        <div className="relative grow">
          <pre aria-hidden className={clsx(TEXT, "pr-6 pl-2")}>
            {parts}
          </pre>
          <Textarea
            wrap="off"
            autoCapitalize="off"
            placeholder={"select day, total\nfrom sales\nwhere region = :region"}
            value={value}
            onChange={({ target }) => onChange(target.value)}
            onKeyDown={(event) => {
              if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
              event.preventDefault();
              onRun();
            }}
            className="absolute inset-0 size-full resize-none overflow-hidden rounded-none! border-0! bg-transparent! py-2! leading-5! text-transparent! caret-ink outline-none! placeholder:text-muted"
          />
        </div>
      </div>
    </div>
  );
}
