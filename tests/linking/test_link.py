import polars as pl
import pytest

from tests.linking.scenes import KENNEDY, RECIPE, call, flight
from v2tatc_data.linking.cast import decoys_of
from v2tatc_data.linking.link import link_feed

SKY = pl.concat(flight(callsign) for callsign in ("UAL1534", "DAL1818", "RPA3503", "AAL1697"))


def who(calls, rows=SKY, **options):
    links = {link.transmission_id: link.callsign for link in link_feed(calls, rows, RECIPE, **options).links}
    return [links.get(each.id) for each in calls]


def test_a_readback_without_a_callsign_takes_the_link_of_its_call():
    calls = [call(10, "United 1534, runway 22R, line up and wait"), call(13.5, "line up and wait 22R")]
    assert [(k.callsign, k.match_type) for k in link_feed(calls, SKY, RECIPE).links] == [
        ("UAL1534", "name_and_number"),
        ("UAL1534", "conversation"),
    ]


def test_a_link_is_not_carried_over_a_silence_or_past_a_readback():
    exchange = [call(10, "United 1534, contact departure"), call(13.5, "over to departure, United 1534")]
    assert who([*exchange, call(17, "are we cleared to land"), call(80, "say again")])[2:] == [None, None]


def test_a_broadcast_is_linked_to_nobody():
    calls = [call(10, "Attention all aircraft, information Victor is current"), call(13.5, "United 1534, go around")]
    assert who(calls) == [None, "UAL1534"]


def test_an_absent_aircrafts_exchange_is_not_given_to_its_neighbour():
    calls = [
        call(10, "Brickyard 3503, cross runway 4 left"),
        call(13.5, "cross 4 left, Brickyard 3503"),
        call(17, "Brigade 3689, runway 4 left, line up and wait"),
        call(20.5, "4 left, line up and wait"),
    ]
    assert who(calls) == ["RPA3503", "RPA3503", None, None]


@pytest.mark.parametrize(("rows", "named"), [(pl.concat([SKY, flight("RPA3689")]), "RPA3689"), (SKY, None)])
def test_a_flight_number_written_as_a_decimal_is_not_its_neighbours(rows, named):
    calls = [
        call(10, "Break here at 36.89, runway 4 left, cleared for takeoff"),
        call(13.5, "4 left, cleared for takeoff"),
        call(17, "United 1534, hold short of runway 4 left"),
        call(20.5, "hold short 4 left, United 1534"),
    ]
    assert who(calls, rows) == [named, named, "UAL1534", "UAL1534"]


@pytest.mark.parametrize(
    ("text", "linked"),
    [
        ("the pressure is 29.92", None),
        ("over to 27.85", None),
        ("ground on 21.8", None),
        ("over to 127.83", None),
        ("United 27.85, cleared to land", "UAL2785"),
        ("cleared to land, United 29.92", "UAL2992"),
    ],
)
def test_a_frequency_or_an_altimeter_is_a_flight_number_only_after_a_name(text, linked):
    rows = pl.concat(flight(f"UAL{number}") for number in (2992, 2785, 2783, 218))
    assert who([call(10, text)], rows) == [linked]


def test_a_digit_off_is_a_slip_only_for_an_aircraft_that_is_also_heard_right():
    slip = call(13.5, "cleared to land, United 1535")
    assert who([call(10, "United 1534, cleared to land"), slip]) == ["UAL1534", "UAL1534"]
    assert who([call(10, "United 1535, cleared to land"), slip]) == [None, None]


def test_a_twin_that_is_heard_again_and_again_keeps_its_own_calls():
    calls = [call(at, "Brigade 35, 04, hold short") for at in (10, 100, 200)] + [call(300, "holding short, 350")]
    assert who(calls) == [None] * 4


def test_of_two_aircraft_with_one_number_the_one_at_this_airport_is_meant():
    rows = pl.concat([flight("DAL2417", at=KENNEDY), flight("UAL2417")])
    assert who([call(10, "cleared for takeoff, 2417")], rows) == ["UAL2417"]


def test_an_aircraft_heard_before_its_track_keeps_its_callsign_and_gets_no_pair():
    calls = [call(100, "United 1534, line up and wait"), call(250, "United 1534, contact departure")]
    linked = link_feed(calls, flight("UAL1534", first_s=300), RECIPE)
    assert [(k.callsign, k.flight_id) for k in linked.links] == [("UAL1534", None), ("UAL1534", "UAL1534-300")]
    assert linked.decoys.links == {"name_and_number": 1}


def test_a_callsign_with_two_flights_is_paired_with_the_one_that_is_reporting():
    rows = pl.concat([flight("UAL1534", 0, 200), flight("UAL1534", 600, 900)])
    assert link_feed([call(590, "United 1534, taxi")], rows, RECIPE).links[0].flight_id == "UAL1534-600"


@pytest.mark.parametrize(("second", "callsign"), [("Delta 1818", "DAL1818"), ("Alaska 772", None)])
def test_a_stretch_with_two_exchanges_is_cut_between_them(second, callsign):
    stretch = call(10, f"Over to departure, United 1534. {second}, cleared to land", 6, timed=True)
    first, last = link_feed([stretch], SKY, RECIPE).links
    assert (first.callsign, first.text) == ("UAL1534", "Over to departure, United 1534.")
    assert (last.callsign, last.text) == (callsign, f"{second}, cleared to land")
    assert stretch.start_ms == first.start_ms < first.end_ms == last.start_ms < last.end_ms == stretch.end_ms


def test_a_stretch_that_names_one_aircraft_twice_stays_whole():
    stretch = call(10, "Tower, United 1534, ILS 4R. United 1534, cleared to land", 6, timed=True)
    assert [link.text for link in link_feed([stretch], SKY, RECIPE).links] == [stretch.text]


def test_a_callsign_cut_in_two_links_both_halves():
    calls = [call(10, "Delta eighteen", 1), call(11.4, "eighteen, go around")]
    assert [(k.callsign, k.match_type) for k in link_feed(calls, SKY, RECIPE).links] == [("DAL1818", "joined")] * 2


def test_neighbouring_recordings_give_context_and_get_no_links():
    calls = [call(10, "United 1534, line up and wait"), call(13.5, "line up and wait")]
    assert who(calls, own={calls[1].id}) == [None, "UAL1534"]


def test_a_long_recording_is_linked_throughout():
    calls = [call(at * 5, "United 1534, roger") for at in range(700)]
    assert who(calls, flight("UAL1534", last_s=3600)) == ["UAL1534"] * 700


def test_nothing_heard_or_nobody_present_gives_no_links():
    assert who([]) == []
    assert who([call(1, "United 1534")], SKY.clear()) == [None]
    assert who([call(1, "say again"), call(5, "")]) == [None, None]


def test_a_link_to_a_decoy_is_counted_and_never_given_out():
    decoy = decoys_of("UAL1534", ())[0]
    linked = link_feed([call(10, f"United {decoy[3:]}, cleared to land")], SKY, RECIPE)
    assert (linked.links, linked.decoys.decoys) == ([], {"name_and_number": 1})


class Ear:
    """Hears `said`, and finds any other text the less likely the more of its characters differ."""

    def __init__(self, said):
        self.said, self.asked = said, []

    def score(self, transmission_id, texts):
        self.asked.append(transmission_id)
        return [
            -6.0 - 4 * sum(a != b for a, b in zip(text.ljust(20), self.said.ljust(20), strict=False)) for text in texts
        ]


class Spelling:
    def __init__(self, scores):
        self.scores = scores

    def score(self, transmission_id, texts):
        return [self.scores.get(text, -25.0) for text in texts]


GARBLED = [call(10, "And I think for kilo, cross the runway"), call(13.5, "cross at kilo")]


def test_the_audio_links_a_garbled_exchange_and_leaves_its_text_alone():
    links = link_feed(GARBLED, SKY, RECIPE, listener=Ear("United 1534")).links
    assert [(k.callsign, k.match_type) for k in links] == [("UAL1534", "audio"), ("UAL1534", "conversation")]
    assert [link.text for link in links] == [each.text for each in GARBLED]


def test_the_audio_of_an_absent_twin_links_nothing():
    assert who(GARBLED, listener=Ear("United 1535")) == [None, None]


MISHEARD = [call(10, "United 734, cross runway 4 left"), call(13.5, "cross 4 left")]


@pytest.mark.parametrize("said", ["United 1534", "United 15-34", "United 1-5-3-4"])
def test_the_audio_overrules_a_clear_text_however_the_number_is_spelled(said):
    assert who(MISHEARD) == [None, None]
    assert who(MISHEARD, listener=Spelling({"United 1534": -9, "United 1530": -7, said: -4})) == ["UAL1534"] * 2


def test_the_audio_does_not_give_a_strangers_call_to_the_likest_aircraft():
    assert who(MISHEARD, listener=Spelling({"United 734": -1, "United 1534": -9})) == [None, None]


def test_decoys_are_scored_against_the_audio_too():
    ear = Ear(f"United {decoys_of('UAL1534', ())[0][3:]}")
    linked = link_feed(GARBLED, SKY, RECIPE, listener=ear)
    assert (linked.links, linked.decoys.decoys["audio"]) == ([], 1)


def test_the_audio_is_not_asked_about_sure_links():
    ear = Ear("")
    who([call(10, "United 1534, line up and wait"), call(13.5, "line up and wait, thanks")], listener=ear)
    assert ear.asked == []


def test_nothing_is_carried_from_a_stretch_of_two_exchanges_that_cannot_be_cut():
    calls = [call(10, "Over to departure, United 1534. Alaska 772, cleared to land", 6), call(16.5, "cleared to land")]
    assert who(calls)[1] is None
