//! The results of a suite, as JUnit XML and as a page. The templates escape all text.

use anyhow::Result;
use askama::Template;
use base64::prelude::{BASE64_STANDARD, Engine};

use super::case::{Outcome, Verdict};

/// How many cases had each verdict, as in "1 failed, 4 passed".
pub fn tally(outcomes: &[Outcome]) -> String {
    let verdicts = [Verdict::Error, Verdict::Failed, Verdict::Updated, Verdict::Passed];
    let counts =
        verdicts.into_iter().map(|verdict| (count(outcomes, verdict), verdict)).filter(|(count, _)| *count > 0);
    let phrase = |(count, verdict): (usize, Verdict)| match verdict {
        Verdict::Error => crate::cli::counted(count, verdict.word()),
        _ => format!("{count} {}", verdict.word()),
    };
    counts.map(phrase).collect::<Vec<_>>().join(", ")
}

fn count(outcomes: &[Outcome], verdict: Verdict) -> usize {
    outcomes.iter().filter(|outcome| outcome.verdict == verdict).count()
}

pub fn junit(title: &str, outcomes: &[Outcome]) -> Result<String> {
    let [failures, errors] = [Verdict::Failed, Verdict::Error].map(|verdict| count(outcomes, verdict));
    Ok(Junit { title, outcomes, failures, errors }.render()? + "\n")
}

pub fn html(title: &str, outcomes: &[Outcome]) -> Result<String> {
    let mut sorted: Vec<&Outcome> = outcomes.iter().collect();
    sorted.sort_by_key(|outcome| outcome.verdict);
    Ok(Page { title, tally: tally(outcomes), outcomes: sorted }.render()? + "\n")
}

#[derive(Template)]
#[template(
    ext = "xml",
    source = r#"<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="{{ outcomes.len() }}" failures="{{ failures }}" errors="{{ errors }}">
<testsuite name="{{ title }}" tests="{{ outcomes.len() }}" failures="{{ failures }}" errors="{{ errors }}">
{%- for case in outcomes %}
  <testcase classname="{{ title }}" name="{{ case.name }}">
  {%- if let Some(first) = case.faults.first() %}
    {%- let element = Self::element(case) -%}
    <{{ element }} message="{{ first }}">{{ case.faults.join("\n") }}</{{ element }}>
  {%- endif -%}
  </testcase>
{%- endfor %}
</testsuite>
</testsuites>"#
)]
struct Junit<'a> {
    title: &'a str,
    outcomes: &'a [Outcome],
    failures: usize,
    errors: usize,
}

impl Junit<'_> {
    fn element(case: &Outcome) -> &'static str {
        if case.verdict == Verdict::Error { "error" } else { "failure" }
    }
}

#[derive(Template)]
#[template(
    ext = "html",
    source = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{{ title }}: {{ tally }}</title>
<style>
  body { font: 15px/1.5 system-ui, sans-serif; color: #20242b; background: #fff; margin: 2em; }
  h1 { font-size: 1.4em; }
  h2 { font-size: 1em; font-weight: normal; margin: .3em 0; overflow-wrap: anywhere; }
  h2 b { display: inline-block; width: 5em; color: #17753a; }
  .error, .failed { border-bottom: 1px solid #d5d9df; margin-bottom: 1em; padding-bottom: 1em; }
  .error b, .failed b { color: #c21f30; }
  section p { margin: 0 0 0 5.3em; }
  .pictures { display: grid; grid-template-columns: repeat(2, minmax(0, max-content)); gap: 1em; margin-top: 1em; }
  figure { margin: 0; }
  figcaption { display: flex; justify-content: space-between; color: #5a6270; }
  img { display: block; max-width: 100%; background: repeating-conic-gradient(#e6e6e6 0 25%, #fff 0 50%) 0 0 / 16px 16px; }
  .swipe { display: grid; position: relative; --at: 50%; }
  .swipe img { grid-area: 1 / 1; }
  .swipe img + img { clip-path: inset(0 0 0 var(--at)); }
  .swipe::after { content: ""; position: absolute; inset: 0 auto 0 var(--at); border-left: 1px solid #1668dc; }
  input { width: 100%; margin: .5em 0 0; }
</style>
<h1>{{ title }}: {{ tally }}</h1>
{%- for case in outcomes %}
<section class="{{ case.verdict.word() }}">
  <h2><b>{{ case.verdict.word() }}</b> {{ case.name }}</h2>
  {%- for fault in case.faults %}
  <p>{{ fault }}</p>
  {%- endfor %}
  {%- if let Some(actual) = case.actual %}
  <div class="pictures">
    {%- if let Some(others) = case.expected_and_difference %}
    <figure>
      <figcaption><span>expected</span><span>actual</span></figcaption>
      <div class="swipe"><img alt="expected" src="{{ Self::uri(others[0]) }}"><img alt="actual" src="{{ Self::uri(actual) }}"></div>
      <input type="range" aria-label="Swipe between expected and actual" autocomplete="off"
        oninput="this.previousElementSibling.style.setProperty('--at', this.value + '%')">
    </figure>
    <figure><figcaption>difference</figcaption><img alt="difference" src="{{ Self::uri(others[1]) }}"></figure>
    {%- else %}
    <figure><figcaption>actual</figcaption><img alt="actual" src="{{ Self::uri(actual) }}"></figure>
    {%- endif %}
  </div>
  {%- endif %}
</section>
{%- endfor %}
</html>"#
)]
struct Page<'a> {
    title: &'a str,
    tally: String,
    outcomes: Vec<&'a Outcome>,
}

impl Page<'_> {
    fn uri(png: &[u8]) -> String {
        format!("data:image/png;base64,{}", BASE64_STANDARD.encode(png))
    }
}
