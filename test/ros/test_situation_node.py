import threading

from camera_driver import FRAME, Driver
from pinches import pinch, scored_pinches
from turnsight.srv import ScoreSituation


def test_it_scores_the_next_frame_and_never_an_old_one(ros, tmp_path):
    ros.start("situation", pictures=scored_pinches(tmp_path), patience_s=1.0)
    driver, shown, stopped = Driver(ros), [pinch(0, 999)], threading.Event()

    def film():
        while not stopped.wait(0.05):
            driver.send(shown[0])

    def asked(wanted):
        return ros.until(lambda: wanted(answer := ros.call(ScoreSituation, "score_situation")) and answer)

    camera = threading.Thread(target=film, daemon=True)
    camera.start()
    held = asked(lambda answer: answer.success)
    assert held.score > 0.8 and held.header.frame_id == FRAME
    shown[0] = pinch(1.3, 999)
    assert asked(lambda answer: answer.success and answer.score != held.score).score < 0.2
    stopped.set()
    camera.join()
    assert "check that the camera runs" in asked(lambda answer: not answer.success).message
