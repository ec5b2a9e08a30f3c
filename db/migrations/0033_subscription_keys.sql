alter table signalbox.subscription
  add column format text not null default 'csv',
  add column skip_empty boolean not null default true,
  add column for_each json,
  add column calendar text,
  add column on_holiday text not null default 'skip',
  add column start_at timestamptz,
  add column end_at timestamptz,
  add column schedule text,
  add column owner text;
