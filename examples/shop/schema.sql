create table orders (
  id integer generated always as identity primary key,
  email text not null,
  cents integer not null,
  state text not null default 'placed',
  placed_at timestamptz not null default now()
);
