"use client";

import { formatCount } from "@/lib/model/text/words";
import { useMemo, useState, type ReactNode } from "react";
import { Button } from "../button";
import { indentJson } from "./json-tokens";

// A payload may be 1 MiB, and that many spans would freeze the page.
const STYLED_CHARACTERS = 20_000;

export function JsonViewer({ value, label }: { value: unknown; label: string }): ReactNode {
  const [whole, setWhole] = useState(false);
  const json = useMemo(() => JSON.stringify(value ?? null), [value]);
  const long = json.length > STYLED_CHARACTERS;
  const body = useMemo(() => {
    const tokens = indentJson(json);
    if (long) {
      const text = tokens.map((token) => token.text).join("");
      return whole ? text : `${text.slice(0, STYLED_CHARACTERS)}…`;
    }
    return tokens.map(({ kind, text }, index) => (
      <span key={index} className={kind === "value" ? undefined : "text-muted"}>
        {text}
      </span>
    ));
  }, [json, long, whole]);
  return (
    <>
      <pre
        tabIndex={0}
        role="group"
        aria-label={label}
        className="max-h-96 overflow-auto p-3 font-mono text-xs leading-5 wrap-anywhere whitespace-pre-wrap -outline-offset-2"
      >
        {body}
      </pre>
      {long && !whole && (
        <div className="border-t p-2">
          <Button size="sm" onClick={() => setWhole(true)}>
            Show all {formatCount(json.length)} characters
          </Button>
        </div>
      )}
    </>
  );
}
