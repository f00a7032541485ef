//! The days that a text speaks of. Entries and queries are read alike, each from its own day.

use std::fmt;
use std::ops::Range;
use std::sync::LazyLock;

use jiff::civil::{Date, Weekday};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};
use regex::{Captures, Regex};

const MONTHS: [&str; 12] =
    ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
const COUNTS: [&str; 10] =
    ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"];

static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
    let weekday = "(?:mon|tues|wednes|thurs|fri|satur|sun)day";
    let month = "jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?\
                 |sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?";
    let (counts, th) = (COUNTS.join("|"), "(?:st|nd|rd|th)?");
    Regex::new(&format!(
        r"(?xi-u) \b (?:
            (?: (?:{weekday}|mon|tue|wed|thu|fri|sat|sun) ,? \s+ )? (?:
                (?<iso_year>\d{{4}}) [-/.] (?<iso_month>\d\d?) [-/.] (?<iso_day>\d\d?) (?:T|\b)
              | (?<first>\d\d?) (?<mark>[-/.]) (?<second>\d\d?) [-/.] (?<last>\d{{4}}) \b
              | (?: (?<lead>in|during|last) \s+ )? (?: (?<before>\d\d?) {th} \.? [\s-]+ (?:of\s+)? )?
                (?<month>{month}) \b (?: \.? \s+ (?<after>\d\d?) {th} \b )?
                (?: ,? [\s-]* (?<year>(?:19|20)\d\d) \b )? )
          | (?:in|during) \s+ (?<only_year>(?:19|20)\d\d) \b
          | (?<two_back>(?:the\s+)? day\s+before\s+yesterday) \b
          | (?<one_back>yesterday | last\s+night | the\s+previous\s+day) \b
          | (?<same_day>today | tonight | this\s+(?:morning|afternoon|evening)) \b
          | (?<one_on>tomorrow) \b
          | (?<count>\d{{1,3}}|a|{counts}) \s+ (?<units>day|week|month|year) s? \s+ ago \b
          | (?<which>last|this|next) \s+ (?<unit>weekend|week|month|year) \b
          | (?: (?<side>last|next) \s+ )? (?<weekday>{weekday}) \b )"
    ))
    .expect("the pattern of dates is valid")
});

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Period {
    /// At most a week, with both ends.
    Days(Date, Date),
    /// The month that starts on this day.
    Month(Date),
    Year(i16),
    /// A month, or a day of it, with no year given.
    AnyYear {
        month: i8,
        day: Option<i8>,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mention {
    /// In bytes.
    pub span: Range<usize>,
    /// `None` for a date that does not exist, or that reads two ways, such as `01/02/2024`.
    pub period: Option<Period>,
    /// It depends on the day of writing.
    pub is_relative: bool,
}

/// The day in this computer's time zone.
pub fn day_of(at: Timestamp) -> Date {
    TimeZone::system().to_datetime(at).date()
}

pub fn minute_of(at: Timestamp) -> String {
    TimeZone::system().to_datetime(at).strftime("%Y-%m-%d %H:%M").to_string()
}

pub fn mentions(text: &str, today: Date) -> Vec<Mention> {
    let mention = |found: Captures| {
        let has = |name| found.name(name).is_some();
        // On its own, "may" or "march" is more often a verb.
        let is_word = has("month") && !["lead", "before", "after", "year"].into_iter().any(has);
        let is_relative = !["iso_year", "first", "month", "only_year"].into_iter().any(has);
        let period = if is_relative { relative(&found, today) } else { absolute(&found) };
        (!is_word).then(|| Mention { span: found.get_match().range(), period, is_relative })
    };
    PATTERN.captures_iter(text).filter_map(mention).collect()
}

fn absolute(found: &Captures) -> Option<Period> {
    let year = |name| found.name(name)?.as_str().parse::<i16>().ok();
    let small = |name| found.name(name)?.as_str().parse::<i8>().ok();
    let day = |year, month, day| Date::new(year, month, day).ok().map(Period::day);
    if let Some(year) = year("iso_year") {
        return day(year, small("iso_month")?, small("iso_day")?);
    }
    if let Some(year) = year("last") {
        let (first, second) = (small("first")?, small("second")?);
        return match (day(year, second, first), day(year, first, second)) {
            (day_first, _) if &found["mark"] == "." || first == second => day_first,
            (day_first, month_first) => day_first.xor(month_first),
        };
    }
    if let Some(year) = year("only_year") {
        return Some(Period::Year(year));
    }
    let month = place(&MONTHS, found.name("month")?.as_str())? + 1;
    match (year("year"), small("before").or(small("after"))) {
        (Some(year), Some(date)) => day(year, month, date),
        (Some(year), None) => Date::new(year, month, 1).ok().map(Period::Month),
        (None, day) => (day <= Some(31)).then_some(Period::AnyYear { month, day }),
    }
}

fn relative(found: &Captures, today: Date) -> Option<Period> {
    let word = |name| found.name(name).map(|word| word.as_str().to_lowercase());
    let named_days = [("two_back", -2), ("one_back", -1), ("same_day", 0), ("one_on", 1)];
    if let Some((_, days)) = named_days.into_iter().find(|(name, _)| found.name(name).is_some()) {
        return shifted(today, "day", days);
    }
    if let Some(count) = word("count") {
        let spelt = || place(&COUNTS, &count).map_or(1, |place| i32::from(place) + 1);
        return shifted(today, &word("units")?, -count.parse().unwrap_or_else(|_| spelt()));
    }
    if let Some(which) = word("which") {
        let steps = place(&["last", "this", "next"], &which)? - 1;
        return shifted(today, &word("unit")?, steps.into());
    }
    let weekday = Weekday::from_monday_zero_offset(place(&WEEKDAYS, &word("weekday")?)?).ok()?;
    let day = match word("side").as_deref() {
        Some("next") => today.nth_weekday(1, weekday),
        None if today.weekday() == weekday => Ok(today),
        _ => today.nth_weekday(-1, weekday),
    };
    day.ok().map(Period::day)
}

/// The day, week, weekend, month or year that lies `steps` of them from today's.
fn shifted(today: Date, unit: &str, steps: i32) -> Option<Period> {
    let after = |days: i32| today.checked_add(Span::new().days(days)).ok();
    let monday = 7 * steps - i32::from(today.weekday().to_monday_zero_offset());
    Some(match unit {
        "day" => Period::day(after(steps)?),
        "week" => Period::Days(after(monday)?, after(monday + 6)?),
        "weekend" => Period::Days(after(monday + 5)?, after(monday + 6)?),
        "month" => {
            Period::Month(today.first_of_month().checked_add(Span::new().months(steps)).ok()?)
        }
        _ => Period::Year(today.year().checked_add(steps.try_into().ok()?)?),
    })
}

fn place(starts: &[&str], word: &str) -> Option<i8> {
    let word = word.to_lowercase();
    starts.iter().position(|start| word.starts_with(start))?.try_into().ok()
}

impl Period {
    pub fn day(day: Date) -> Self {
        Self::Days(day, day)
    }

    pub fn contains(self, date: Date) -> bool {
        match self {
            Self::Days(first, last) => (first..=last).contains(&date),
            Self::Month(first) => date.first_of_month() == first,
            Self::Year(year) => date.year() == year,
            Self::AnyYear { month, day } => {
                date.month() == month && day.is_none_or(|day| day == date.day())
            }
        }
    }

    /// A query for this period looks for any of these.
    pub(crate) fn tags(self) -> Vec<String> {
        match self {
            Self::Days(first, last) => {
                days(first, last).map(|day| day.strftime("y%Ym%md%d").to_string()).collect()
            }
            Self::Month(first) => vec![first.strftime("y%Ym%m").to_string()],
            Self::Year(year) => vec![format!("y{year}")],
            Self::AnyYear { month, day: None } => vec![format!("m{month}")],
            Self::AnyYear { month, day: Some(day) } => vec![format!("m{month}d{day}")],
        }
    }

    /// This period and those that hold it: an entry of 6 May is also one of May.
    pub(crate) fn widening(self) -> Vec<Self> {
        let any_year = |date: Date, day| Self::AnyYear { month: date.month(), day };
        let of_month = |date: Date| {
            [Self::Month(date.first_of_month()), Self::Year(date.year()), any_year(date, None)]
        };
        match self {
            Self::Days(first, last) => (days(first, last)
                .map(|day| any_year(day, Some(day.day()))))
            .chain([first, last].into_iter().flat_map(of_month))
            .chain([self])
            .collect(),
            Self::Month(first) => of_month(first).into(),
            Self::Year(_) => vec![self],
            Self::AnyYear { month, .. } => vec![self, Self::AnyYear { month, day: None }],
        }
    }
}

fn days(first: Date, last: Date) -> impl Iterator<Item = Date> {
    first.series(Span::new().days(1)).take_while(move |day| *day <= last)
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Days(first, last) if first == last => write!(f, "{first}"),
            Self::Days(first, last) => write!(f, "{first} to {last}"),
            Self::Month(first) => write!(f, "{}", first.strftime("%B %Y")),
            Self::Year(year) => write!(f, "{year}"),
            Self::AnyYear { month, day } => {
                day.iter().try_for_each(|day| write!(f, "{day} "))?;
                let first = Date::new(2000, month, 1).map_err(|_| fmt::Error)?;
                write!(f, "{}", first.strftime("%B"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let a_tuesday = jiff::civil::date(2023, 5, 9);
        let periods = mentions(text, a_tuesday).into_iter().map(|mention| mention.period);
        periods.map(|period| period.map_or("unclear".into(), |it| it.to_string())).collect()
    }

    #[test]
    fn dates_are_read_as_people_write_them() {
        for (text, period) in [
            ("on 2023-05-07T10:00", "2023-05-07"),
            ("Sunday, 7th of May, 2023", "2023-05-07"),
            ("May 7, 2023", "2023-05-07"),
            ("07.05.2023", "2023-05-07"),
            ("5/13/2023", "2023-05-13"),
            ("05/07/2023", "unclear"),
            ("2023-02-30", "unclear"),
            ("in May 2022", "May 2022"),
            ("in May", "May"),
            ("on 3 Sept", "3 September"),
            ("during 2021", "2021"),
            ("Yesterday", "2023-05-08"),
            ("the day before yesterday", "2023-05-07"),
            ("three days ago", "2023-05-06"),
            ("on Tuesday", "2023-05-09"),
            ("last Tuesday", "2023-05-02"),
            ("next Friday", "2023-05-12"),
            ("last week", "2023-05-01 to 2023-05-07"),
            ("last weekend", "2023-05-06 to 2023-05-07"),
            ("6 months ago", "November 2022"),
            ("a year ago", "2022"),
        ] {
            assert_eq!(read(text), [period], "{text}");
        }
    }

    #[test]
    fn verbs_and_numbers_are_not_dates() {
        assert_eq!(
            read("It may drift, so march on with 2048 points in a marginal 1.5 V."),
            [""; 0]
        );
    }
}
