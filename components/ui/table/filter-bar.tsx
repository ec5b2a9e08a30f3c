"use client";

import clsx from "clsx";
import { Search, X } from "lucide-react";
import { useEffect, useEffectEvent, useState, type PropsWithChildren, type ReactNode } from "react";
import { Button } from "../button";
import { asOption, Input, Select, type Option, type Options } from "../field";
import { Kbd } from "../notice";
import type { Filters } from "./use-filters";

type FilterBarProps = PropsWithChildren<{ filters: Pick<Filters<string>, "active" | "clear"> }>;

export function FilterBar({ filters, children }: FilterBarProps): ReactNode {
  return (
    <div role="search" className="flex flex-wrap items-center gap-2">
      {children}
      {filters.active && (
        <Button variant="ghost" icon={X} onClick={filters.clear}>
          Clear filters
        </Button>
      )}
    </div>
  );
}

interface FilterProps<Key extends string> {
  filters: Filters<Key>;
  name: NoInfer<Key>;
  label: string;
}

function change<Key extends string>(filters: Filters<Key>, name: Key, value: string | null): void {
  filters.set({ [name]: value } as Partial<Record<Key, string | null>>);
}

/** A field's text and its setter. The filter follows a pause in typing, if the text is then empty or `isWhole`. */
function useDraft<Key extends string>(
  { filters, name }: FilterProps<Key>,
  isWhole: (text: string) => boolean = () => true,
): [string, (text: string) => void] {
  const [draft, setDraft] = useState<string | null>(null);
  const commit = useEffectEvent((text: string) => {
    if (text && !isWhole(text)) return;
    change(filters, name, text);
    setDraft(null);
  });
  useEffect(() => {
    if (draft === null) return;
    const timer = setTimeout(() => commit(draft), 250);
    return () => clearTimeout(timer);
  }, [draft]);
  return [draft ?? filters.values[name] ?? "", setDraft];
}

/** For a value of the form `name:value`. */
export function PairFilter<Key extends string>(props: FilterProps<Key>): ReactNode {
  const [value, setDraft] = useDraft(props, (text) => /^[^:]+:./.test(text));
  return (
    <Input
      aria-label={props.label}
      placeholder={props.label}
      value={value}
      onChange={(event) => setDraft(event.target.value)}
      className={clsx(
        "w-24 max-md:grow md:w-36",
        props.filters.values[props.name] && "border-busy! bg-busy-soft!",
      )}
    />
  );
}

/** The field that `/` focuses, unless it is `secondary`. */
export function SearchFilter<Key extends string>(
  props: FilterProps<Key> & { secondary?: boolean },
): ReactNode {
  const { label, secondary } = props;
  const [value, setDraft] = useDraft(props);
  return (
    <div className="relative flex w-full items-center md:w-80">
      <Search aria-hidden className="pointer-events-none absolute left-2.5 size-3.5 text-muted" />
      <Input
        type="search"
        data-filter={secondary ? undefined : true}
        aria-label={label}
        placeholder={label}
        value={value}
        onChange={(event) => setDraft(event.target.value)}
        className="w-full pl-8"
      />
      {!value && !secondary && (
        <span aria-hidden className="pointer-events-none absolute right-2 max-md:hidden">
          <Kbd>/</Kbd>
        </span>
      )}
    </div>
  );
}

/** `label` is a noun, such as "Task": with nothing chosen it reads "Any task". */
export function SelectFilter<Key extends string>({
  filters,
  name,
  label,
  options,
}: FilterProps<Key> & { options: Options }): ReactNode {
  const value = filters.values[name] ?? "";
  const all = options.map(asOption);
  // A link may filter by a name that is no longer on offer; the filter must still show.
  if (value && !all.some((option) => option.value === value)) all.push({ value, label: value });
  return (
    <Select
      aria-label={label}
      value={value}
      options={all}
      onChange={(event) => change(filters, name, event.target.value)}
      className={clsx("w-24 max-md:grow md:w-36", value && "border-busy! bg-busy-soft!")}
    >
      <option value="">Any {label.toLowerCase()}</option>
    </Select>
  );
}

/** A filter that only links set. It shows while it applies, and a press removes it. */
export function ChipFilter<Key extends string>({
  filters,
  name,
  label,
  describe,
}: FilterProps<Key> & {
  /** Words for a value that is an id or a code. */
  describe?: (value: string) => ReactNode;
}): ReactNode {
  const value = filters.values[name];
  if (!value) return null;
  return (
    <button
      type="button"
      title="Remove this filter"
      onClick={() => change(filters, name, null)}
      className="flex h-8 max-w-full items-center gap-1.5 rounded-md border border-busy bg-busy-soft px-2 md:max-w-96"
    >
      <span className="truncate">
        {label}: {describe ? describe(value) : value}
      </span>
      <X aria-hidden className="size-3.5 shrink-0" />
    </button>
  );
}

interface SegmentsProps<Value extends string> {
  label: string;
  options: readonly Option<Value>[];
  value: string;
  onChange: (value: Value) => void;
}

/** One choice of a few, all in sight. */
export function Segments<Value extends string>({
  label,
  options,
  value,
  onChange,
}: SegmentsProps<Value>): ReactNode {
  return (
    <div
      role="group"
      aria-label={label}
      className="flex w-fit max-w-full flex-wrap gap-0.5 rounded-md border bg-sunken p-0.5"
    >
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          aria-pressed={option.value === value}
          onClick={() => onChange(option.value)}
          className="flex h-6.5 shrink-0 items-center gap-1.5 rounded -outline-offset-1 px-2 text-xs font-medium whitespace-nowrap text-muted hover:text-ink aria-pressed:bg-surface aria-pressed:text-ink aria-pressed:ring-1 aria-pressed:ring-edge"
        >
          {option.label}
        </button>
      ))}
    </div>
  );
}
