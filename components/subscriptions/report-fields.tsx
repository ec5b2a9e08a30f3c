"use client";

import { relativeChoices } from "@/lib/features/reports/model/relative";
import type { Format } from "@/lib/model/rows";
import type { ComponentProps, ReactNode } from "react";
import { useIsAnalyst } from "../api/session-store";
import { PayloadForm } from "../payload/payload-form";
import { Checkbox, Field, Input, Select, type Form, type Option } from "../ui";
import type { Faults, ForEachValues, Values } from "./subscription-form";
import { useSubscribable, type Subscribable } from "./use-subscribable";

const FORMATS: Option<Format>[] = [
  { value: "csv", label: "CSV" },
  { value: "xlsx", label: "Excel (XLSX)" },
  { value: "json", label: "JSON" },
  { value: "html", label: "A table in the mail" },
];

interface ReportFieldsProps extends Form<Values> {
  faults: Faults;
  isNew: boolean;
  /** Beside the list of a data-driven subscription. */
  dryRun: ReactNode;
}

/** What a subscription runs, with which params, for whom and in which format. */
export function ReportFields({ form, change, bind, faults, isNew, dryRun }: ReportFieldsProps): ReactNode {
  const all = useSubscribable();
  const chosen = all.find(({ name }) => name === form.task);
  const { forEach } = form;
  const hint = forEach ? "Leave empty those that a column of the list fills for each row." : undefined;
  // With a list that lacks a column "to", whoever got their own report until now would get everyone's.
  const withList = {
    forEach: { task: "", params: "{}", sameReport: false },
    ...(!isNew && form.type === "email" && { to: "" }),
  };
  return (
    <>
      <div className="grid gap-3 md:grid-cols-2">
        <Field label="Name" error={faults.name}>
          <Input autoFocus={isNew} {...bind("name")} />
        </Field>
        <Field
          label={useIsAnalyst() ? "Report" : "Report or task"}
          name="task"
          hint={chosen?.description}
          error={faults.task && "choose what it sends"}
        >
          <ReportSelect among={all} {...bind("task")} />
        </Field>
      </div>
      {form.task && (
        <PayloadForm
          key={form.task}
          label="Parameters"
          name="params"
          schema={chosen?.schema}
          value={form.params}
          onChange={(params) => change({ params })}
          error={faults.params}
          hint={hint}
          // One that a deploy has outdated can still be edited in other ways.
          partial={!isNew || forEach !== null}
          phrasesOf={chosen?.isReport ? relativeChoices : undefined}
        />
      )}
      <div className="grid items-end gap-3 md:grid-cols-2">
        {chosen?.isReport && (
          <Field label="Format" error={faults.format}>
            <Select {...bind("format")} options={FORMATS} />
          </Field>
        )}
        <Checkbox
          label="Send nothing when the report is empty"
          checked={form.skipEmpty}
          onChange={({ target }) => change({ skipEmpty: target.checked })}
        />
      </div>
      <Checkbox
        label="One delivery for each row of a list"
        hint="Such as one for each customer, with only their own figures."
        checked={forEach !== null}
        onChange={({ target }) => change(target.checked ? withList : { forEach: null })}
      />
      {forEach && (
        <ListFields
          reports={all.filter(({ isReport }) => isReport)}
          forEach={forEach}
          fault={faults.forEach}
          onChange={(changes) => change({ forEach: { ...forEach, ...changes } })}
        >
          {dryRun}
        </ListFields>
      )}
    </>
  );
}

/** The value stays an option though it is no longer among them. */
function ReportSelect({
  among,
  ...props
}: ComponentProps<"select"> & { among: Subscribable[]; value: string }): ReactNode {
  const group = (label: string, isReport: boolean): ReactNode => {
    const names = among.flatMap((each) => (each.isReport === isReport ? each.name : []));
    return (
      names.length > 0 && (
        <optgroup label={label}>
          {names.map((name) => (
            <option key={name} value={name}>
              {name}
            </option>
          ))}
        </optgroup>
      )
    );
  };
  return (
    <Select {...props}>
      {!among.some(({ name }) => name === props.value) && (
        <option value={props.value}>{props.value || "Choose"}</option>
      )}
      {group("Reports", true)}
      {group("Other tasks", false)}
    </Select>
  );
}

interface ListFieldsProps {
  reports: Subscribable[];
  forEach: ForEachValues;
  fault: string | undefined;
  onChange: (changes: Partial<ForEachValues>) => void;
  children: ReactNode;
}

function ListFields({ reports, forEach, fault, onChange, children }: ListFieldsProps): ReactNode {
  const { task, params, sameReport } = forEach;
  const schema = reports.find(({ name }) => name === task)?.schema;
  const takesNone =
    schema && Object.keys(Object(schema.properties) as object).length === 0 && params === "{}";
  return (
    <div className="ml-6 flex flex-col gap-3">
      <Field
        label="List"
        name="forEach.task"
        hint="Its columns fill the parameters of the same name, and its column “to” says where each goes."
        error={fault && !task ? "choose the report that lists the recipients" : undefined}
      >
        <ReportSelect
          among={reports}
          value={task}
          onChange={({ target }) => onChange({ task: target.value })}
        />
      </Field>
      {task && !takesNone && (
        <PayloadForm
          key={task}
          label="The list's parameters"
          name="forEach.params"
          schema={schema}
          value={params}
          onChange={(typed) => onChange({ params: typed })}
          error={fault}
          phrasesOf={relativeChoices}
        />
      )}
      <div className="flex flex-wrap items-center justify-between gap-3">
        <Checkbox
          label="Everyone gets the same report"
          checked={sameReport}
          onChange={({ target }) => onChange({ sameReport: target.checked })}
        />
        {children}
      </div>
    </div>
  );
}
