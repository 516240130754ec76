package heapwright;

import java.lang.invoke.MethodType;
import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.lang.reflect.WildcardType;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/** An object diagram, which is built by reflection when a validator is called on it. */
final class Diagram {
    /** The classes cannot hold the diagram, so the validator was not called. */
    static final class Unbuildable extends Error {
        private static final long serialVersionUID = 1L;

        Unbuildable(Throwable cause) {
            super(String.valueOf(cause.getCause() == null ? cause : cause.getCause()), cause);
        }
    }

    private final Map<String, String> classes = new LinkedHashMap<>();
    private final Map<String, Map<String, String[]>> fields = new LinkedHashMap<>();
    private final Set<String> optional = new LinkedHashSet<>();
    private final Map<String, Object> objects = new LinkedHashMap<>();

    void add(String name, String className) {
        classes.put(name, className);
        fields.put(name, new LinkedHashMap<>());
    }

    /** The field's type says how to read each value: as a number, a constant or an object. */
    void set(String name, String field, String... values) {
        fields.get(name).put(field, values);
    }

    /** As {@link #set}, if the class has such a field. */
    void offer(String name, String field, String... values) {
        optional.add(field);
        set(name, field, values);
    }

    /** For each call: 0 for false, null or what is empty, and otherwise the result's sign. */
    List<Integer> call(String className, String name, String descriptor) throws Throwable {
        List<Object[]> calls = new ArrayList<>();
        Method method;
        try {
            build();
            method = method(Class.forName(className), name, descriptor);
            plan(Class.forName(className), method, calls);
        } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
            throw new Unbuildable(e);
        }
        List<Integer> signs = new ArrayList<>();
        for (Object[] call : calls) {
            try {
                signs.add(sign(method.invoke(call[0], Arrays.copyOfRange(call, 1, call.length))));
            } catch (InvocationTargetException e) {
                throw e.getCause();
            }
        }
        return signs;
    }

    /** Whether code threw it to say no, and did not just stumble. */
    static boolean isDeliberate(Throwable thrown) {
        StackTraceElement[] stack = thrown.getStackTrace();
        if (thrown instanceof NullPointerException) {
            return stack.length > 0 && stack[0].getMethodName().equals("requireNonNull");
        }
        return !(thrown instanceof VirtualMachineError || thrown instanceof LinkageError
            || thrown instanceof Unbuildable || thrown instanceof IndexOutOfBoundsException
            || thrown instanceof ClassCastException || thrown instanceof ArithmeticException
            || thrown instanceof java.util.NoSuchElementException
            || thrown instanceof java.util.ConcurrentModificationException);
    }

    private static int sign(Object result) {
        if (result instanceof Number) {
            return (int) Math.signum(((Number) result).doubleValue());
        }
        boolean isNothing = result == null || result.equals(false) || result.equals("")
            || result.equals(Optional.empty()) || result.equals(Map.of())
            || result instanceof Collection && ((Collection<?>) result).isEmpty()
            || result.getClass().isArray() && Array.getLength(result) == 0;
        return isNothing ? 0 : 1;
    }

    private static Method method(Class<?> owner, String name, String descriptor)
            throws NoSuchMethodException {
        for (Class<?> at = owner; at != null; at = at.getSuperclass()) {
            for (Method own : at.getDeclaredMethods()) {
                MethodType type =
                        MethodType.methodType(own.getReturnType(), own.getParameterTypes());
                if (own.getName().equals(name) && type.descriptorString().equals(descriptor)) {
                    own.setAccessible(true);
                    return own;
                }
            }
        }
        return owner.getMethod(name);
    }

    /** Adds the receiver and the arguments of each call. */
    private void plan(Class<?> owner, Method method, List<Object[]> calls)
            throws ReflectiveOperationException {
        Type[] params = method.getGenericParameterTypes();
        if (params.length == 0) {
            instances(owner).forEach(each -> calls.add(new Object[] {each}));
            return;
        }
        Object[] call = new Object[params.length + 1];
        call[0] = Modifier.isStatic(method.getModifiers()) ? null : allocate(owner);
        if (!isMany(raw(params[0]))) {
            instances(raw(params[0])).forEach(each -> calls.add(new Object[] {call[0], each}));
            return;
        }
        for (int i = 0; i < params.length; i++) {
            call[i + 1] = many(raw(params[i]), instances(element(params[i])));
        }
        calls.add(call);
    }

    private List<Object> instances(Class<?> type) {
        List<Object> all = new ArrayList<>();
        classes.keySet().stream().map(objects::get).filter(type::isInstance).forEach(all::add);
        return all;
    }

    /** Collections are filled last, as they may ask their elements for hash codes. */
    private void build() throws ReflectiveOperationException {
        objects.clear();
        for (boolean fillsMany : new boolean[] {false, true}) {
            for (String name : classes.keySet()) {
                Object object = object(name);
                for (Map.Entry<String, String[]> entry : fields.get(name).entrySet()) {
                    Field field = field(object.getClass(), entry.getKey());
                    if (field != null && isMany(field.getType()) == fillsMany
                            && !object.getClass().isRecord()) {
                        field.setAccessible(true);
                        field.set(object, value(field.getGenericType(), entry.getValue()));
                    }
                }
            }
        }
    }

    private Field field(Class<?> owner, String name) throws NoSuchFieldException {
        for (Class<?> at = owner; at != null; at = at.getSuperclass()) {
            for (Field own : at.getDeclaredFields()) {
                if (own.getName().equals(name) && !Modifier.isStatic(own.getModifiers())) {
                    return own;
                }
            }
        }
        if (optional.contains(name)) {
            return null;
        }
        throw new NoSuchFieldException(owner.getName() + "." + name);
    }

    private Object object(String name) throws ReflectiveOperationException {
        if (!objects.containsKey(name)) {
            Class<?> type = Class.forName(classes.get(name));
            objects.put(name, null);
            objects.put(name, type.isRecord() ? construct(type, fields.get(name)) : allocate(type));
        } else if (objects.get(name) == null) {
            throw new InstantiationException("records cannot form a cycle");
        }
        return objects.get(name);
    }

    private Object construct(Class<?> type, Map<String, String[]> values)
            throws ReflectiveOperationException {
        RecordComponent[] parts = type.getRecordComponents();
        Class<?>[] types = new Class<?>[parts.length];
        Object[] args = new Object[parts.length];
        for (int i = 0; i < parts.length; i++) {
            types[i] = parts[i].getType();
            String[] given = values.getOrDefault(parts[i].getName(), new String[0]);
            args[i] = value(parts[i].getGenericType(), given);
        }
        Constructor<?> constructor = type.getDeclaredConstructor(types);
        constructor.setAccessible(true);
        return constructor.newInstance(args);
    }

    /** By the constructor without parameters, if there is one, and otherwise by none. */
    private static Object allocate(Class<?> type) throws ReflectiveOperationException {
        for (Constructor<?> constructor : type.getDeclaredConstructors()) {
            if (constructor.getParameterCount() == 0) {
                constructor.setAccessible(true);
                return constructor.newInstance();
            }
        }
        Field unsafe = Class.forName("sun.misc.Unsafe").getDeclaredField("theUnsafe");
        unsafe.setAccessible(true);
        Method allocate = unsafe.getType().getMethod("allocateInstance", Class.class);
        return allocate.invoke(unsafe.get(null), type);
    }

    private Object value(Type type, String[] values) throws ReflectiveOperationException {
        Class<?> raw = raw(type);
        List<Object> all = new ArrayList<>();
        for (String text : values == null ? new String[0] : values) {
            all.add(one(isMany(raw) || raw == Optional.class ? element(type) : raw, text));
        }
        if (isMany(raw)) {
            return values == null ? null : many(raw, all);
        } else if (all.size() > 1) {
            throw new IllegalArgumentException(type + " cannot hold " + all.size() + " values");
        } else if (raw == Optional.class) {
            return all.stream().findFirst();
        }
        return all.isEmpty() ? Array.get(Array.newInstance(raw, 1), 0) : all.get(0);
    }

    private Object one(Class<?> type, String text) throws ReflectiveOperationException {
        Class<?> boxed = MethodType.methodType(type).wrap().returnType();
        if (type == String.class || type == CharSequence.class) {
            // A validator must not get by with `==`.
            return new String(text);
        } else if (type.isEnum()) {
            for (Object constant : type.getEnumConstants()) {
                if (((Enum<?>) constant).name().replace("_", "")
                        .equalsIgnoreCase(text.replace("_", ""))) {
                    return constant;
                }
            }
            throw new NoSuchFieldException(type.getName() + "." + text);
        } else if (classes.containsKey(text)) {
            return object(text);
        } else if (boxed == BigDecimal.class || boxed == java.math.BigInteger.class) {
            return boxed.getConstructor(String.class).newInstance(text);
        }
        return boxed.getMethod("valueOf", String.class).invoke(null, text);
    }

    private static boolean isMany(Class<?> type) {
        return type.isArray() || type == Iterable.class || Collection.class.isAssignableFrom(type);
    }

    @SuppressWarnings("unchecked")
    private static Object many(Class<?> type, List<Object> all)
            throws ReflectiveOperationException {
        if (type.isArray()) {
            Object array = Array.newInstance(type.getComponentType(), all.size());
            for (int i = 0; i < all.size(); i++) {
                Array.set(array, i, all.get(i));
            }
            return array;
        }
        List<Collection<Object>> kinds =
            List.of(new ArrayList<>(), new LinkedHashSet<>(), new LinkedList<>(), new TreeSet<>());
        Collection<Object> many = kinds.stream().filter(type::isInstance).findFirst().orElse(null);
        many = many == null ? (Collection<Object>) allocate(type) : many;
        many.addAll(all);
        return many;
    }

    private static Class<?> raw(Type type) {
        if (type instanceof ParameterizedType) {
            return raw(((ParameterizedType) type).getRawType());
        } else if (type instanceof WildcardType) {
            return raw(((WildcardType) type).getUpperBounds()[0]);
        }
        return type instanceof Class ? (Class<?>) type : Object.class;
    }

    private static Class<?> element(Type type) {
        if (type instanceof ParameterizedType) {
            return raw(((ParameterizedType) type).getActualTypeArguments()[0]);
        }
        return raw(type).isArray() ? raw(type).getComponentType() : Object.class;
    }
}
