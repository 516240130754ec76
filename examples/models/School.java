import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The classes of school.use, with a validator. */
public class School {
    static class Course {
        int code;
        List<Course> prerequisites = new ArrayList<>();
    }

    static class Student {
        List<Enrolment> enrolment = new ArrayList<>();
    }

    static class Enrolment {
        Course course;
        int mark;
    }

    List<Course> courses = new ArrayList<>();
    List<Student> students = new ArrayList<>();

    boolean isValid() {
        if (courses.size() < 1) {
            return false;
        }
        Set<Integer> codes = new HashSet<>();
        for (Course course : courses) {
            if (!codes.add(course.code) || course.prerequisites.size() > 2) {
                return false;
            }
            for (Course needed : course.prerequisites) {
                int place = courses.indexOf(needed);
                if (place < 0 || place >= courses.indexOf(course)) {
                    return false;
                }
            }
        }
        Map<Course, Integer> seats = new HashMap<>();
        for (Student student : students) {
            for (Enrolment taken : student.enrolment) {
                if (taken.mark < 0 || taken.mark > 3 || !courses.contains(taken.course)) {
                    return false;
                }
                if (seats.merge(taken.course, 1, Integer::sum) > 2) {
                    return false;
                }
                for (Course needed : taken.course.prerequisites) {
                    if (!hasPassed(student, needed)) {
                        return false;
                    }
                }
            }
        }
        return true;
    }

    private static boolean hasPassed(Student student, Course course) {
        for (Enrolment taken : student.enrolment) {
            if (taken.course == course && taken.mark >= 2) {
                return true;
            }
        }
        return false;
    }
}
