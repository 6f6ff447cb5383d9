// packages: libhsqldb-java
// jars: hsqldb.jar
// Fills a database on disk through JDBC, reopens it, and runs joins, aggregates and a failing transaction.
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;

public class SqlQueries {
    static final String URL = "jdbc:hsqldb:file:shop;shutdown=true;hsqldb.lock_file=false";

    public static void main(String[] args) throws SQLException {
        try (Connection connection = DriverManager.getConnection(URL); Statement statement = connection.createStatement()) {
            statement.execute("create table customers (id int primary key, name varchar(20))");
            statement.execute("create cached table orders (customer int references customers, price decimal(9, 2), placed date)");
            statement.execute("insert into customers select n, 'No. ' || n from unnest(sequence_array(0, 19, 1)) as t(n)");
            PreparedStatement insert = connection.prepareStatement("insert into orders values (?, ? / 7.00, dateadd('day', ?, date '2020-01-01'))");
            for (int i = 0; i < 600; i++) {
                insert.setInt(1, i * i % 20);
                insert.setInt(2, i * 7919 % 1000);
                insert.setInt(3, i);
                insert.executeUpdate();
            }
        }
        try (Connection connection = DriverManager.getConnection(URL); Statement statement = connection.createStatement()) {
            connection.setAutoCommit(false);
            try {
                statement.execute("update orders set price = 0");
                statement.execute("delete from customers");
            } catch (SQLException refused) {
                System.out.println("refused with " + refused.getSQLState());
                connection.rollback();
            }
            ResultSet rows = statement.executeQuery("select name, count(*), sum(price), max(placed) from orders"
                    + " join customers on id = customer group by name order by 3 desc");
            while (rows.next()) {
                System.out.println(rows.getString(1) + " " + rows.getInt(2) + " " + rows.getBigDecimal(3) + " " + rows.getString(4));
            }
        }
    }
}
