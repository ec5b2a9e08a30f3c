"use client";

import { PARAM_TYPES, toParamsSchema, type Param, type ParamType } from "@/lib/features/reports/model/params";
import { relativeChoices } from "@/lib/features/reports/model/relative";
import type { ReactNode } from "react";
import { PayloadField } from "../payload/payload-field";
import { fieldsOf } from "../payload/schema-fields";
import { Checkbox, Code, Field, Panel, Select } from "../ui";

const TYPE_LABELS: Record<ParamType, string> = {
  text: "Text, or an id",
  integer: "Whole number",
  number: "Number",
  boolean: "Yes or no",
  date: "Date",
  period: "Period",
  time: "Date and time",
};

function ParamFields({ param, onChange }: { param: Param; onChange: (param: Param) => void }): ReactNode {
  const { name, type, list, optional } = param;
  const [field] = fieldsOf(toParamsSchema([{ name, type, list, optional: true, label: "Default" }])) ?? [];
  function retype(value: string): void {
    const chosen = PARAM_TYPES.find((each) => each === value) ?? "text";
    onChange({
      ...param,
      type: chosen,
      list: (chosen !== "period" && list) || undefined,
      default: undefined,
    });
  }
  return (
    <div role="group" aria-label={`Parameter ${name}`} className="flex flex-col gap-2 p-3">
      <p translate="no" className="font-mono text-xs font-semibold wrap-anywhere">
        :{name}
      </p>
      <div className="grid grid-cols-2 gap-2">
        <Field label="Type">
          <Select
            value={type}
            onChange={({ target }) => retype(target.value)}
            options={PARAM_TYPES.map((value) => ({ value, label: TYPE_LABELS[value] }))}
          />
        </Field>
        {field && (
          <PayloadField
            key={`${type} ${list}`}
            field={field}
            name="default"
            value={param.default ?? undefined}
            onChange={(value) => onChange({ ...param, default: value })}
            required={false}
            phrases={relativeChoices(field.schema)}
          />
        )}
      </div>
      <div className="flex flex-wrap gap-x-4">
        <Checkbox
          label="May be empty"
          checked={optional ?? false}
          onChange={({ target }) => onChange({ ...param, optional: target.checked || undefined })}
        />
        {type !== "period" && (
          <Checkbox
            label="Takes a list"
            checked={list ?? false}
            onChange={({ target }) =>
              onChange({ ...param, list: target.checked || undefined, default: undefined })
            }
          />
        )}
      </div>
    </div>
  );
}

const EXAMPLES = [
  ["region = :region", "a value"],
  ["id in (:ids)", "a list"],
  ["day <@ :period", "a period, such as last month"],
  [":team is null or team = :team", "one that may be empty"],
];

export function ParamsPanel({
  params,
  onChange,
}: {
  params: Param[];
  onChange: (param: Param) => void;
}): ReactNode {
  return (
    <Panel flush title="Parameters">
      {params.length === 0 && (
        <div className="flex flex-col gap-2 p-3 text-muted">
          <p>
            Write a name after a colon in the SQL, and it appears here. Each subscription gives it a value.
          </p>
          {EXAMPLES.map(([sql, what]) => (
            <p key={sql} className="text-xs">
              <Code>{sql}</Code> {what}
            </p>
          ))}
        </div>
      )}
      <div className="divide-y">
        {params.map((param) => (
          <ParamFields key={param.name} param={param} onChange={onChange} />
        ))}
      </div>
    </Panel>
  );
}
