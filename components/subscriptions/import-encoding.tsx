"use client";

import { cutShort } from "@/lib/model/text/words";
import { useMemo, type ReactNode } from "react";
import { Field, Select } from "../ui";

const ENCODINGS = {
  "windows-1252": "Western European",
  "windows-1250": "Central European",
  "windows-1251": "Cyrillic",
  "windows-1253": "Greek",
  "windows-1254": "Turkish",
  "windows-1255": "Hebrew",
  "windows-1256": "Arabic",
  "windows-1257": "Baltic",
  "windows-1258": "Vietnamese",
  "windows-874": "Thai",
  shift_jis: "Japanese",
  gb18030: "Simplified Chinese",
  big5: "Traditional Chinese",
  "euc-kr": "Korean",
  macintosh: "Western European, Mac",
  "iso-8859-15": "Western European, ISO",
  "iso-8859-2": "Central European, ISO",
  "koi8-r": "Cyrillic, KOI8",
  "utf-16le": "Unicode",
  "utf-16be": "Unicode, big-endian",
};

const SAMPLE_BYTES = 4096;

/** From the first line that is not plain ASCII, since all encodings agree on the rest. */
function sampleOf(file: Uint8Array): Uint8Array {
  if (file.subarray(0, SAMPLE_BYTES).includes(0)) return file.subarray(0, SAMPLE_BYTES);
  const unusual = file.findIndex((byte) => byte > 0x7f);
  const first = Math.max(0, unusual);
  const start = Math.max(file.lastIndexOf(0x0a, first) + 1, first - SAMPLE_BYTES / 2);
  return file.subarray(start, start + SAMPLE_BYTES);
}

/** The words by which a reader can tell whether this is the right encoding. */
function wordsIn(sample: Uint8Array, encoding: string): string {
  const words = new TextDecoder(encoding).decode(sample, { stream: true }).split(/[\s\0,;|"]+/);
  const telling = words.filter((word) => /\P{ASCII}/u.test(word));
  return [...new Set(telling.length > 0 ? telling : words)].join(" ");
}

interface EncodingFieldProps {
  bytes: ArrayBuffer;
  encoding: string;
  onChange: (encoding: string) => void;
}

/** Offers each encoding with some of the file's words as it would read them. */
export function EncodingField({ bytes, encoding, onChange }: EncodingFieldProps): ReactNode {
  const choices = useMemo(() => {
    const sample = sampleOf(new Uint8Array(bytes));
    return Object.entries(ENCODINGS).map(([value, name]) => {
      const words = wordsIn(sample, value);
      return { value, words, label: `${name} (${value}): ${cutShort(words, 40)}` };
    });
  }, [bytes]);
  const chosen = choices.find(({ value }) => value === encoding);
  const hint = chosen
    ? `It reads: ${cutShort(chosen.words, 200)}`
    : "Choose the one in which the file's words look right.";
  return (
    <Field label="Encoding" hint={hint}>
      <Select options={choices} value={encoding} onChange={(event) => onChange(event.target.value)}>
        <option value="">Choose…</option>
      </Select>
    </Field>
  );
}
