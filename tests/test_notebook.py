from dataclasses import replace
from xml.etree import ElementTree

import numpy as np

from picasso import Result
from picasso.corpus import Scores
from picasso.engine.result import Digit
from picasso.evaluation import assess
from picasso.notebook import fields_html


def test_a_result_is_a_table_in_which_text_stays_text():
    result = Result("accept", "<b>", 3.14159, 2.3, None, None, None, None, 1.0, 1)
    table = ElementTree.fromstring(fields_html(replace(result, digits=(Digit("7", 0.0, 0.5, 2.0, 4.0),))))
    rows = {row[0].text: row[1] for row in table}
    assert (rows["reason"].text, rows["llr"].text, "snr_db" in rows) == ("<b>", "3.142", False)
    assert [cell.text for cell in rows["digits"][0][1]][:3] == ["7", "0.000", "0.500"]


def test_an_assessment_shows_its_figures():
    system = assess(Scores(np.array([1.0, 3, 0, 2]), np.array([True, True, False, False])))
    assert [row[1].text for row in ElementTree.fromstring(system._repr_html_())] == ["eer", "0.2500"]
