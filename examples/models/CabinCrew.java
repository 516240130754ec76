import java.util.ArrayList;
import java.util.List;

/** The classes of crew.use, with a validator that is right and one that is not. */
public class CabinCrew {
    static class Pilot {
    }

    static class FlightAttendant {
        int experience;
    }

    Pilot pilot;
    Pilot copilot;
    FlightAttendant senior;
    List<FlightAttendant> attendants = new ArrayList<>();

    boolean isValid() {
        if (pilot == null || copilot == null || pilot == copilot) {
            return false;
        }
        if (attendants.size() > 6 || !attendants.contains(senior)) {
            return false;
        }
        for (FlightAttendant attendant : attendants) {
            if (attendant.experience <= 0 || attendant.experience > senior.experience) {
                return false;
            }
        }
        return true;
    }

    /** It lets a beginner in. */
    boolean isValidInHaste() {
        return pilot != null && copilot != null && pilot != copilot
            && attendants.size() <= 6 && attendants.contains(senior)
            && attendants.stream().allMatch(
                each -> each.experience >= 0 && each.experience <= senior.experience);
    }
}
