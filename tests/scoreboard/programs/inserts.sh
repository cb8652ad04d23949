#!/bin/sh
# $2 rows into sqlite3, in one transaction if $1 is 1, and then a query.
{
  echo 'create table t(a);'
  [ "$1" = 1 ] && echo 'begin;'
  seq "$2" | sed 's/.*/insert into t values(&);/'
  [ "$1" = 1 ] && echo 'commit;'
  echo 'with recursive n(i) as (select 1 union all select i+1 from n limit 1500000) select sum(i) from n;'
} | sqlite3 out.db
